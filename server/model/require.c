/* The `require` statement: what a model insists on in its parameters and tables. */
#include "elaborate.h"

#include <inttypes.h>
#include <string.h>

typedef struct witness {
    int count;
    int64_t values[QOG_MOST_OUTPUTS];
} witness;

static bool take_first(void *context, long double one, const long double *row) {
    witness *first = context;
    (void)one;
    for (int k = 0; k < first->count; k++)
        first->values[k] = (int64_t)row[k];
    return false;
}

/* Such as "at u = 2, v = Bo: ", for the first row of `broken`; or nothing if it has no index. */
static const char *locate(qog_elaborator *e, qog_query broken) {
    witness first = {.count = broken.carried.count};
    const char *text = "";
    if (!first.count)
        return text;
    qog_query_visit(e->scope, broken, take_first, &first);
    const qog_symbol *index = e->indices;
    for (int k = first.count - 1; k >= 0; k--, index = index->outer) {
        const qog_labels *labels = index->runs_along ? index->runs_along->labels : NULL;
        int64_t at = first.values[k];
        const char *value = labels && at >= 0 && at < labels->count
                                ? labels->names[at]
                                : qog_scope_print(e->scope, "%" PRId64, at);
        text = qog_scope_print(e->scope, "%s%s = %.80s%s%s", k ? "" : "at ", index->name, value,
                               *text ? ", " : ": ", text);
    }
    return text;
}

/* A message of the model's own is for those who bring the data, so it does not quote the source. */
_Noreturn static void refuse(qog_elaborator *e, const qog_statement *statement, qog_query broken) {
    const qog_script *script = &e->model->script;
    const char *where = locate(e, broken), *quoted = statement->complaint;
    if (!quoted)
        QOG_REJECT(e, statement->place,
                   "%sthis requirement is not met; correct the tables or the parameters", where);
    QOG_RAISE(e->scope, QOG_INVALID, "%s:%d: %s%.*s", script->origin,
              qog_script_line(script, statement->place), where, (int)strlen(quoted) - 2,
              quoted + 1);
}

void qog_requirement_check(qog_elaborator *e, const qog_statement *statement) {
    qog_scope *s = e->scope;
    qog_query domain = qog_binders_enter(e, &statement->binders, &statement->value, 1);
    qog_query broken = domain;
    qog_query_guard(s, &broken,
                    qog_not(s, qog_elaborate_data(e, statement->value, "in a requirement")));
    s->on_host = true;
    /* The domain alone is cheaper to search, and is often empty. */
    if (!broken.empty && qog_query_has_rows(s, domain) && qog_query_has_rows(s, broken))
        refuse(e, statement, broken);
    s->on_host = false;
}
