/* The flags that the programs share. */
#ifndef QOG_TOOLS_FLAGS_H
#define QOG_TOOLS_FLAGS_H

#include "options.h"

#include <qog/formats.h>

typedef struct qog_shared_flags {
    const char *socket;
    bool json;
    const char *format, *problem;
    int64_t instance;
    bool maximize;
    qog_words settings, data;
} qog_shared_flags;

/* These tables, for a qog_command, fill qog_flags. */
extern qog_shared_flags qog_flags;
extern const qog_option qog_socket_flag[];
extern const qog_option qog_json_flag[];
extern const qog_option qog_input_flags[];
extern const qog_option qog_change_flags[]; /* --set and --data alone */

/* The input at `path`, which may be NULL, with the input flags and the console's listener. */
qog_input_options qog_flags_input(const char *path);

/* Connects to the server that --socket names, and says so if that started one which stays.
 * `arguments` are qogd's flags, or NULL. */
qog_status qog_flags_connect(qog_start start, const char *const *arguments, qog_server **server);

/* Exits unless the file can be written, and is neither `input`, which may be NULL, nor a file of
 * --data: better now than after long work. */
void qog_flags_check_output(const char *path, const char *input);

/* For a qog_command's more_help: lists the formats and the built-in problems. */
void qog_flags_explain_input(void);

/* In any case. */
bool qog_path_ends_with(const char *path, const char *end);

#endif
