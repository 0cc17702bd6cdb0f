/* Command lines, parsed and explained from tables of options.
 *
 * getopt_long would accept abbreviations, and then each new option could break a script. */
#include "options.h"

#include "console.h"
#include "fail.h"
#include "number.h"

#include <stdlib.h>
#include <string.h>

void qog_words_add(qog_words *list, const char *word) {
    const char **words = realloc(list->words, (list->count + 2) * sizeof *words);
    if (!words)
        qog_console_exit(QOG_NO_MEMORY());
    words[list->count++] = word;
    words[list->count] = NULL;
    list->words = words;
}

static void print_option(const qog_option *option) {
    enum { HELP_COLUMN = 28 };
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void qog_command_help(const qog_command *command) {
    printf("Usage: %s%s%s [options]\n\n%s\n\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands, command->about);
    for (int t = 0; t < QOG_OPTION_TABLES; t++) {
        for (const qog_option *option = command->tables[t]; option && option->name; option++)
            print_option(option);
    }
    print_option(&(qog_option){.name = "help", .letter = 'h', .help = "show this help"});
    print_option(&(qog_option){.name = "version", .help = "show the version"});
    if (command->more_help)
        command->more_help();
    qog_console_exit(QOG_OK);
}

/* `word` is --name, --name=value, -l or -lvalue. */
static const qog_option *find_option(const qog_command *command, const char *word,
                                     const char **value) {
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    *value = word[length] ? word + length + is_long : NULL;
    for (int t = 0; t < QOG_OPTION_TABLES; t++) {
        for (const qog_option *option = command->tables[t]; option && option->name; option++) {
            if (is_long ? strlen(option->name) == length - 2 &&
                              memcmp(option->name, word + 2, length - 2) == 0
                        : option->letter == word[1])
                return option;
        }
    }
    qog_console_fail(QOG_INVALID, "there is no option %.*s; see '%s --help'", (int)length, word,
                     command->name);
}

qog_status qog_option_store_number(const qog_option *option, const char *dashes,
                                   const char *value) {
    static const char *const wanted[] = {[QOG_OPTION_WHOLE] = "a whole number, 0 or more",
                                         [QOG_OPTION_COUNT] = "a whole number, 1 or more",
                                         [QOG_OPTION_REAL] = "a number",
                                         [QOG_OPTION_POSITIVE] = "a number above 0"};
    qog_option_kind kind = option->kind;
    bool whole = kind == QOG_OPTION_WHOLE || kind == QOG_OPTION_COUNT;
    qog_number number;
    bool parsed = qog_number_parse(value, &number);
    if (parsed && whole && !number.whole && number.value >= 0x1p63)
        return QOG_FAIL(QOG_INVALID, "%s%s cannot be '%s'; give less than 2^63", dashes,
                        option->name, value);
    if (!parsed || (whole && !number.whole) || (kind != QOG_OPTION_REAL && number.value < 0) ||
        (kind != QOG_OPTION_REAL && kind != QOG_OPTION_WHOLE && number.value == 0))
        return QOG_FAIL(QOG_INVALID, "%s%s cannot be '%s'; give %s", dashes, option->name, value,
                        wanted[kind]);
    if (kind == QOG_OPTION_REAL && number.whole &&
        qog_number_whole(&number) != (qog_wide)number.value)
        return QOG_FAIL(QOG_INVALID, "%s%s cannot be '%s', which no f64 holds; the nearest is %.0f",
                        dashes, option->name, value, number.value);
    if (whole)
        *(int64_t *)option->target = (int64_t)qog_number_whole(&number);
    else
        *(double *)option->target = number.value;
    return QOG_OK;
}

/* Returns how many of the following words the option took. */
static int parse_option(const qog_command *command, const char *word, const char *next) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        qog_command_help(command);
    if (strcmp(word, "--version") == 0) {
        printf("%.*s %s\n", (int)strcspn(command->name, " "), command->name, qog_version());
        qog_console_exit(QOG_OK);
    }
    const char *attached;
    const qog_option *option = find_option(command, word, &attached);
    if (option->kind == QOG_OPTION_FLAG) {
        if (attached)
            qog_console_fail(QOG_INVALID, "--%s takes no value; give it alone", option->name);
        *(bool *)option->target = true;
        return 0;
    }
    if (!attached && (!next || strncmp(next, "--", 2) == 0))
        qog_console_fail(QOG_INVALID, "--%s has no value; write --%s %s", option->name,
                         option->name, option->value);
    const char *value = attached ? attached : next;
    if (option->kind == QOG_OPTION_TEXT)
        *(const char **)option->target = value;
    else if (option->kind == QOG_OPTION_LIST)
        qog_words_add(option->target, value);
    else if (qog_option_store_number(option, "--", value) != QOG_OK)
        qog_console_exit(QOG_INVALID);
    return !attached;
}

const qog_words *qog_command_parse(const qog_command *command, int argc, char **argv) {
    static qog_words operands;
    operands.count = 0;
    bool options_ended = false;
    for (int k = 1; k < argc; k++) {
        if (options_ended || argv[k][0] != '-' || !argv[k][1])
            qog_words_add(&operands, argv[k]);
        else if (strcmp(argv[k], "--") == 0)
            options_ended = true;
        else
            k += parse_option(command, argv[k], k + 1 < argc ? argv[k + 1] : NULL);
    }
    if (operands.count < command->least)
        qog_console_fail(QOG_INVALID, "an argument is missing; write '%s %s'", command->name,
                         command->operands);
    if (operands.count > command->most)
        qog_console_fail(QOG_INVALID, "'%s' is one argument too many; see '%s --help'",
                         operands.words[command->most], command->name);
    return &operands;
}
