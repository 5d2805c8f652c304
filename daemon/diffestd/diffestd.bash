# Bash completion for diffestd.
# shellcheck shell=bash

_diffestd() {
    local cur
    _init_completion -s || return
    if [[ $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W '--config --check --help --version' -- "$cur")
    else
        _filedir
    fi
}

complete -F _diffestd diffestd
