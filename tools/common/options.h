/* Command lines, parsed and explained from tables of options. */
#ifndef QOG_TOOLS_OPTIONS_H
#define QOG_TOOLS_OPTIONS_H

#include <qog/error.h>
#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty list. Parsed words last until the program ends. */
typedef struct qog_words {
    size_t count;
    const char **words; /* ends with NULL, or is NULL when empty */
} qog_words;

void qog_words_add(qog_words *list, const char *word);

typedef enum qog_option_kind {
    QOG_OPTION_FLAG,     /* bool */
    QOG_OPTION_TEXT,     /* const char * */
    QOG_OPTION_LIST,     /* qog_words; the option may be repeated */
    QOG_OPTION_WHOLE,    /* int64_t, 0 or more */
    QOG_OPTION_COUNT,    /* int64_t, 1 or more */
    QOG_OPTION_REAL,     /* double, finite */
    QOG_OPTION_POSITIVE, /* double, above 0 */
} qog_option_kind;

/* A table of these ends with a row of zeros. An option that is not given leaves its target as it
 * was. */
typedef struct qog_option {
    const char *name; /* without the dashes */
    char letter;      /* its short form, or 0 */
    qog_option_kind kind;
    void *target;
    const char *value; /* what --help calls the value; NULL for a flag */
    const char *help;
} qog_option;

/* For an option of a kind that is a number. A refusal puts `dashes` before its name. */
qog_status qog_option_store_number(const qog_option *option, const char *dashes, const char *value);

enum { QOG_OPTION_TABLES = 5 };

typedef struct qog_command {
    const char *name;     /* "qog-solve", or "qogctl build" */
    const char *operands; /* for --help, such as "NAME|INPUT" */
    const char *about;
    size_t least, most; /* operands */
    const qog_option *tables[QOG_OPTION_TABLES];
    void (*more_help)(void); /* prints the end of --help; may be NULL */
} qog_command;

/* Parses argv[1] onwards, where options and operands may mix, and returns the operands. It exits
 * with 0 after --help or --version, and with 2 on wrong usage. */
const qog_words *qog_command_parse(const qog_command *command, int argc, char **argv);

/* Prints the help, and exits. */
_Noreturn void qog_command_help(const qog_command *command);

#endif
