# Bash completion for diffestctl.
# shellcheck shell=bash

_diffestctl_words() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Names come from sensors, so they never pass through compgen, which would expand them.
_diffestctl_names() {
    local name
    while IFS= read -r name; do
        printf -v name %q "$name"
        [[ $name == "$cur"* ]] && COMPREPLY+=("$name")
    done
}

# The first cell of each row in the table under a heading of the given command.
_diffestctl_column() {
    "${words[0]}" "${socket[@]}" --timeout 1 "$1" 2>/dev/null |
        awk -F '  +' -v heading="$2" '
            !NF { rows = 0 }
            rows > 1 { print $2 }
            rows || $0 == heading { rows++ }'
}

_diffestctl_instances() {
    "${words[0]}" "${socket[@]}" --timeout 1 get "${cur%%/*}" 2>/dev/null |
        sed -n 's/^\([^ ].*\) on .*: [a-z]*, .*/\1/p'
}

# With 1 the nodes that are down, and with 0 the units in alert.
_diffestctl_alerts() {
    "${words[0]}" "${socket[@]}" --timeout 1 --json alerts 2>/dev/null |
        grep -oE '"node":"[^"\\]*","model":(null|"[^"\\]*"),"instance":(null|"[^"\\]*"),"kind":"[a-z]*"' |
        awk -F '"' -v down="$1" '
            down && $(NF - 1) == "down" { print $4 }
            !down && $7 == ":" && $(NF - 1) != "starved" { print $4 "/" $8 ($11 == ":" ? "/" $12 : "") }'
}

_diffestctl() {
    local cur prev words cword split
    _init_completion -s || return
    case $prev in
    -s | --socket | --to) _filedir; return ;;
    --format) _diffestctl_words 'table json csv influx'; return ;;
    --model | --timeout) return ;;
    esac
    $split && return
    if [[ $cur == -* ]]; then
        _diffestctl_words '--socket --json --history --format --to --model --timeout --help --version'
        return
    fi
    local i socket=() arguments=()
    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        -s | --socket) socket=(--socket "${words[++i]}") ;;
        --socket=*) socket=("${words[i]}") ;;
        --format | --to | --model | --timeout) ((i++)) ;;
        -*) ;;
        *) arguments+=("${words[i]}") ;;
        esac
    done
    case ${#arguments[@]}:${arguments[0]-} in
    0:) _diffestctl_words 'get alerts accept forget status peers why send predict score watch save reload reset rebuild keygen' ;;
    1:get | 1:why | 1:predict | 1:score | 1:reset | 1:rebuild)
        if [[ $cur == */* ]]; then
            _diffestctl_names < <(_diffestctl_instances)
        else
            _diffestctl_names < <(_diffestctl_column status Models)
        fi ;;
    1:accept) _diffestctl_names < <(_diffestctl_alerts 0) ;;
    1:forget) _diffestctl_names < <(_diffestctl_alerts 1) ;;
    2:why) _diffestctl_names < <(_diffestctl_column peers 'Known nodes') ;;
    1:send | 2:score | 2:predict) _filedir ;;
    esac
}

complete -F _diffestctl diffestctl
