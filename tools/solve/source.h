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

/* What --start names: bits, a tour, or neither. The caller frees both, whatever happens. */
typedef struct qog_origin {
    uint8_t *bits;
    int32_t *tour;
    int64_t cities;
} qog_origin;

/* Before a search: reads its start. Before the first, it also shows the model's warnings, and
 * prepares for a tour's outputs. */
qog_status qog_source_prepare(qog_source *source, const qog_request *request, int64_t point,
                              qog_model *model, qog_origin *origin);

#endif
