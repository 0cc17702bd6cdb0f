# Turns a program's --help into a manual page. It takes `page`, `version` and `related`.
#
# The help is a usage line, a description, and then paragraphs. One whose first line ends with a
# colon is a section, and its indented rows are a term, two or more spaces, and a meaning.

function escape(text,    at, letter, result) {
    for (at = 1; at <= length(text); at++) {
        letter = substr(text, at, 1)
        result = result (letter in escapes ? escapes[letter] : letter)
    }
    return "\\&" result
}

function print_head(    summary) {
    summary = $0
    sub(/\.$/, "", summary)
    if (summary ~ /^[A-Z][a-z]/)
        summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
    print ".TH " toupper(page) " 1 \"\" \"QoG " version "\" \"QoG Manual\"\n.nh\n.ad l"
    print ".SH NAME\n" page " \\- " escape(summary)
    print ".SH SYNOPSIS\n" escape(synopsis) "\n.SH DESCRIPTION"
}

function print_heading(    name, aside) {
    name = aside = substr($0, 1, length($0) - 1)
    sub(/ \(.*/, "", name)
    section = toupper(name)
    print ".SH " section
    if (sub(/^[^(]*\(/, "", aside) && sub(/\)$/, ".", aside))
        print escape(toupper(substr(aside, 1, 1)) substr(aside, 2))
}

function print_row(    row, term) {
    row = $0
    sub(/^ +/, "", row)
    if (/^        /) {
        print escape(row)
        return
    }
    term = row
    sub(section == "OPTIONS" ? "  .*" : " .*", "", term)
    row = substr(row, length(term) + 1)
    sub(/^ +/, "", row)
    sub(/ +$/, "", term)
    if (section == "VERBS")
        print ".TP\n.BR " page "\\-" term " (1)"
    else
        print ".TP\n\\fB" escape(term) "\\fR"
    if (row != "")
        print escape(row)
}

function print_prose(    text) {
    text = $0
    if (sub(/^Exit status: /, "", text))
        print ".SH EXIT STATUS"
    else if (gap && section == "OPTIONS")
        print ".SH NOTES"
    else if (gap)
        print ".PP"
    print escape(text)
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["`"] = "\\(ga"
}
NR == 1 { synopsis = substr($0, length("Usage: ") + 1); next }
/^$/ { gap = described; next }
!described { print_head(); described = 1 }
gap && /^[A-Z].*:$/ { print_heading(); gap = 0; next }
/^ / { print_row(); gap = 0; next }
{ print_prose(); gap = 0 }
END {
    print ".SH SEE ALSO"
    count = split(related, names, " ")
    for (at = 1; at <= count; at++)
        if (names[at] != page)
            print ".BR " names[at] " (1),"
    print "and the manual in\n.IR share/doc/qog ."
}
