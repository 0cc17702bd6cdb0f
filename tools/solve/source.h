/* Where the models to solve come from: a name on the server, or an input. */
#ifndef QOG_SOLVE_SOURCE_H
#define QOG_SOLVE_SOURCE_H

#include "request.h"

#include <qog/tour.h>

typedef struct qog_source {
    char name[256];
    int64_t version;
    qog_server *server;
    qog_model *shared;  /* the named model; NULL for an input */
    qog_recipe *recipe; /* the input, or changes to the named model, or NULL */
    qog_atlas *atlas;   /* for --plot, once there is a model */
} qog_source;

/* Whether the operand is a file, or looks like one, rather than only a model's name. */
bool qog_source_may_be_input(const char *operand);

/* Close the source even if this fails. */
qog_status qog_source_open(const qog_request *request, qog_source *source);
void qog_source_close(qog_source *source);

/* The model at a point of the sweep: `shared` itself, or a private one for the caller to close. */
qog_status qog_source_model(qog_source *source, const qog_request *request, int64_t point,
                            qog_model **model);

/* Before the first search: shows the model's warnings, and prepares for a tour's outputs. */
qog_status qog_source_inspect(qog_source *source, const qog_request *request, qog_model *model);

/* The solution that --start names, for the caller to free, or NULL if the pool has none. */
qog_status qog_source_start(const qog_source *source, const char *start, qog_model *model,
                            uint8_t **state);

#endif
