# Bash completion for zkadmin. It reads the program's --help, so it knows the commands and options of any version.
# shellcheck shell=bash

_zkadmin() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 commands command='' word help value
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:$/,/^$/s/^  \([a-z-]*\).*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        grep -qxF -e "$word" <<<"$commands" && command=$word && break
    done
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)

    # Bash splits --option=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current == = ]] && current=''
    [[ $previous =~ ^--?[a-z-]+$ ]] &&
        value=$(sed -nE "s/^  (-., )?$previous(, --[a-z-]+)? ([^ ]+)  .*/\3/p" <<<"$help")

    if [[ -z ${value:-} ]]; then
        if [[ $current == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")" -- "$current")
            return
        elif [[ -z $command ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
            return
        fi
        value=${help%%$'\n'*} # the usage line names the arguments
    fi
    case $value in
    *FILE* | *PLAN* | *SNAPSHOT* | DIR)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen "$([[ $value == DIR ]] && echo -d || echo -f)" -- "$current")
        ;;
    Usage:*) ;;
    *\|*) mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "$current") ;;
    esac
}

complete -F _zkadmin zkadmin
