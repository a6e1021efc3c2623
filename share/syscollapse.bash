# Completion for bash. The options come from --help, so they are those of the installed version.

_syscollapse_values() {
    case $1 in
    *' --weight') echo bytes requested calls time errors disk ;;
    'record --backend') echo auto bpf perf ptrace ;;
    'export --stacks') echo apart inline ;;
    'export --keep') echo times retries pids date disk ;;
    'collapse --by') echo comm pid tid syscall fd file folder peer errno stack ;;
    'collapse --format') echo folded classic ;;
    'report --format') echo json text ;;
    'flame --format') echo html svg ;;
    'diff --format') echo markdown json folded html svg text ;;
    'export --format') echo db baseline parquet csv hdf5 nflxprofile pprof ;;
    esac
}

_syscollapse() {
    local commands='collapse record export report flame diff'
    local selectors='reads writes io syncs opens metadata faults all read write sys_enter_read sys_enter_write'
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=collapse first=1 words help at
    if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
        command=${COMP_WORDS[1]} first=2
    fi
    help=$("${COMP_WORDS[0]}" "$command" --help 2>/dev/null | sed '1,/^Options:/d')
    local with_value
    with_value=" $(sed -nE 's/^  (-[a-z])?,? +(--[a-z-]+) [A-Z].*/\1 \2/p' <<<"$help" | tr '\n' ' ')"

    # From its first other word on, the line of `record` is the recorded command's.
    for ((at = first; at < COMP_CWORD; at++)); do
        [[ $command == record ]] || break
        if [[ $with_value == *" ${COMP_WORDS[at]} "* ]]; then
            ((at++))
        elif [[ ${COMP_WORDS[at]} != -* ]]; then
            return
        fi
    done

    if [[ $with_value == *" $previous "* ]]; then
        words=$(_syscollapse_values "$command $previous")
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    elif [[ $word == -* ]]; then
        words=$(sed -nE 's/^  (-[a-z],)? +(--[a-z-]+).*/\2/p' <<<"$help")
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    elif [[ $command == record ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    else
        ((COMP_CWORD > 1)) || selectors="$commands $selectors"
        mapfile -t COMPREPLY < <(compgen -W "$selectors" -f -- "$word")
    fi
}

complete -o default -o filenames -F _syscollapse syscollapse
