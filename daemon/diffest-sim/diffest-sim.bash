# Bash completion for diffest-sim.
# shellcheck shell=bash

_diffest_sim() {
    local cur prev cword offered=
    _init_completion -s || return
    if [[ $cur == -* ]]; then
        offered='--config --topology --output --seed --runs --set --rule --jobs'
        offered+=' --json --report --help --version'
    elif ((cword == 1)); then
        offered='replay run'
    elif [[ ! $prev =~ ^--(seed|runs|set|rule|jobs)$ ]]; then
        [[ $prev == --topology ]] && offered='full ring line star grid geometric'
        cur=${cur#*=} # NAME=FILE
        _filedir
    fi
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$offered" -- "$cur")
}

complete -F _diffest_sim diffest-sim
