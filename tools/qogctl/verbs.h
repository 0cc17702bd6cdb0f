/* qogctl's verbs. A new one is a qog_verb here, and a row in main.c. */
#ifndef QOG_QOGCTL_VERBS_H
#define QOG_QOGCTL_VERBS_H

#include "console.h"
#include "fail.h"
#include "flags.h"

#include <qog/qog.h>

/* What a verb works on. main opens what the verb needs, and closes whatever is set at the end. */
typedef struct qog_call {
    const qog_words *operands;
    qog_server *server;
    qog_model *model;
} qog_call;

typedef enum qog_need {
    QOG_NEEDS_NOTHING,
    QOG_NEEDS_SERVER,
    QOG_NEEDS_MODEL /* the one that the first operand names */
} qog_need;

typedef struct qog_verb {
    qog_command command; /* the first line of `about` goes in the list of verbs */
    qog_need need;
    qog_status (*run)(qog_call *call);
} qog_verb;

extern const qog_verb qog_verb_start, qog_verb_stop, qog_verb_status, qog_verb_devices,
    qog_verb_watch; /* servers.c */
extern const qog_verb qog_verb_build, qog_verb_load, qog_verb_set,
    qog_verb_problems;                                                              /* loading.c */
extern const qog_verb qog_verb_list, qog_verb_show, qog_verb_drop, qog_verb_export; /* models.c */
extern const qog_verb qog_verb_eval, qog_verb_submit, qog_verb_best; /* solutions.c */
extern const qog_verb qog_verb_plot;                                 /* plot.c */

#endif
