# Bash completion for the QoG program that this file is named after.
# shellcheck shell=bash
#
# Verbs, options and their values are read from the program's --help, which it prints from its own
# tables. A model's name is anyone's text, so no candidate goes through `compgen -W` or `eval`.

# Sets `text` to a word as the shell would read it, but with nothing expanded, and `quote` to the
# one that is left open.
_qog_unquote() {
    local at letter
    text='' quote=''
    for ((at = 0; at < ${#1}; at++)); do
        letter=${1:at:1}
        if [[ $letter == "$quote" ]]; then
            quote=
        elif [[ ! $quote && $letter == [\"\'] ]]; then
            quote=$letter
        elif [[ $letter == \\ && (! $quote || $quote${1:at+1:1} == \"[\"\$\`\\]) ]]; then
            at=$((at + 1))
            text+=${1:at:1}
        else
            text+=$letter
        fi
    done
}

# Fills `words`, up to the cursor. Bash splits at = : and @ too, and those parts are joined again.
_qog_read_words() {
    local line=${COMP_LINE:0:COMP_POINT} rest text quote at typed=()
    for ((at = 0; at <= COMP_CWORD; at++)); do
        rest=${line#"${line%%[![:space:]]*}"}
        if [[ $at == 0 || $rest != "$line" ]]; then typed+=(""); fi
        typed[-1]+=${rest:0:at < COMP_CWORD ? ${#COMP_WORDS[at]} : ${#rest}}
        line=${rest:${#COMP_WORDS[at]}}
    done
    for rest in "${typed[@]}"; do
        _qog_unquote "$rest"
        words+=("$text")
    done
}

# Quotes `candidate` for a place after the open `quote`, if there is one.
_qog_quote() {
    case $quote in
    \') candidate=${candidate//\'/\'\\\'\'} ;;
    \") candidate=$(sed 's/["$`\\]/\\&/g; s/!/"\\!"/g' <<<"$candidate") ;;
    *) printf -v candidate %q "$candidate" && return ;;
    esac
    # Readline takes a quote at either end for the opening or the closing one.
    if [[ $candidate == "$quote"* ]]; then candidate=$quote$candidate; fi
    if [[ $candidate == *"$quote" ]]; then candidate+=$quote; fi
}

# Offers the lines of standard input that begin with `current`. Readline replaces only `tail`, the
# end of that, and inserts a candidate as it is.
_qog_offer() {
    local text quote candidate
    _qog_unquote "${COMP_LINE:0:COMP_POINT-${#tail}}"
    _qog_unquote "$quote$tail"
    while IFS= read -r candidate; do
        [[ $candidate && $candidate == "$current"* ]] || continue
        candidate=$text${candidate:${#current}}
        _qog_quote
        COMPREPLY+=("$candidate")
    done
}

# _qog_section TITLE lists the terms of that section of the help.
_qog_section() {
    sed -n "/^$1.*:\$/,/^\$/s/^  \([^ ]\+\).*/\1/p" <<<"$help"
}

# Lists each option as its spellings, its value and its meaning, with a tab after the first two.
_qog_options() {
    sed -En '/^Options:/,/^$/{ /^ +-/!d; /[^ ]  +[^ ]/!{ N; s/\n/ /; }
        s/^ +((-., )?--[^ ]+) ?([^ ]*) +/\1\t\3\t/p; }' <<<"$help"
}

# _qog_option OPTION sets `value` and `meaning`, and fails unless the option takes a value.
_qog_option() {
    local row
    while IFS= read -r row; do
        [[ " ${row%%$'\t'*}," == *" $1,"* ]] || continue
        row=${row#*$'\t'}
        value=${row%%$'\t'*} meaning=${row#*$'\t'}
        [[ $value ]]
        return
    done <<<"$options"
    return 1
}

_qog_ask() {
    local program=qogctl
    if [[ ${words[0]} == */* ]]; then program=${words[0]%/*}/qogctl; fi
    timeout 2 "$program" "$@" ${socket:+"--socket=$socket"} 2>/dev/null
}

_qog_models() {
    _qog_ask list | LC_ALL=C sed -n '2,$s/@.*//p'
}

_qog_problems() {
    _qog_ask problems | cut -d ' ' -f 1
}

# _qog_values OPTION lists what it takes: from a section, from `a|b`, or from "a, b or c".
_qog_values() {
    local choice='[a-z0-9]+( \(the default\))?'
    local choices="^$choice(, $choice)* or $choice\$"
    if [[ $1 == --problem ]]; then
        _qog_problems
    elif [[ $1 == --to ]]; then
        _qog_section Formats
    elif [[ $meaning =~ $choices ]]; then
        sed -E 's/ \(the default\)//; s/, | or /\n/g' <<<"$meaning"
    else
        tr '|' '\n' <<<"$value" | grep -x '[a-z][a-z0-9-]*'
        local title=${1#--}
        _qog_section "${title^}s"
    fi
}

_qog_offer_files() {
    compopt -o default 2>/dev/null
}

_qog_complete_value() {
    _qog_offer < <(_qog_values "$1")
    if [[ $value =~ FILE|PATH|DIR|\.[a-z] ]]; then _qog_offer_files; fi
}

_qog_complete_operand() {
    local usage=${help%%$'\n'*}
    if [[ $operands -gt 0 && $usage != *SUITE* ]]; then return; fi
    case $usage in
    *VERB*) _qog_offer < <(_qog_section Verbs) ;;
    *NAME*) _qog_offer < <(_qog_models) ;;
    *PROBLEM*) _qog_offer < <(_qog_problems) ;;
    *SUITE*) _qog_offer < <(_qog_section Suites) ;;
    esac
    if [[ $usage =~ INPUT|POINTS|FILE ]]; then
        # Readline looks for files only when nothing is offered.
        if [[ ${#COMPREPLY[@]} -gt 0 ]]; then _qog_offer < <(compgen -f -- "$current"); fi
        _qog_offer_files
    fi
}

# _qog_read_help [VERB] sets `help` and `options`.
_qog_read_help() {
    help=$("${words[0]}" "$@" --help 2>/dev/null)
    options=$(_qog_options)
}

_qog_complete() {
    local words=() tail=$2 help options value meaning word socket='' awaited='' operands=0
    COMPREPLY=()
    _qog_read_words
    words[0]=${words[0]/#\~\//$HOME/}
    _qog_read_help
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $awaited == --socket || $word == --socket=* ]]; then socket=${word#--socket=}; fi
        if [[ $awaited ]]; then
            awaited=
        elif [[ $word == -?* ]]; then
            if _qog_option "$word"; then awaited=$word; fi
        elif [[ ${help%%$'\n'*} == *VERB* ]]; then
            if [[ $word != help ]]; then _qog_read_help "$word"; fi
        else
            operands=$((operands + 1))
        fi
    done
    local current=${words[-1]}
    if [[ ! $awaited && $current == --*=* ]] && _qog_option "${current%%=*}"; then
        awaited=${current%%=*} current=${current#*=}
    fi
    if [[ $awaited ]]; then
        _qog_complete_value "$awaited"
    elif [[ $current == -* ]]; then
        _qog_offer < <(cut -f 1 <<<"$options" | grep -o -- '--.*')
    else
        _qog_complete_operand
    fi
    return 0
}

complete -F _qog_complete "${BASH_SOURCE[0]##*/}"
