/* The routes. A new one is a function, a row in routes.c, and an operation in openapi.json. */
#ifndef QOG_HTTP_ROUTES_H
#define QOG_HTTP_ROUTES_H

#include "exchange.h"

typedef enum qog_route_need {
    QOG_ROUTE_ALONE,
    QOG_ROUTE_SERVER,
    QOG_ROUTE_MODEL /* the one that the path names */
} qog_route_need;

typedef qog_status qog_route_run(qog_exchange *exchange);

typedef struct qog_route {
    const char *method;
    const char *path; /* with at most one {name} */
    qog_route_run *run;
    qog_route_need need;
    const char *fields; /* those that it takes, such as "set data.KEY"; or NULL */
    const char *raw;    /* the field that a body which is not a form stands for, or NULL */
    bool searches;      /* it also takes the options of a search */
    bool open;          /* it needs no token */
} qog_route;

enum { QOG_MOST_ROUTES = 32 };

/* Ends with a row of zeros. */
extern const qog_route qog_routes[];

/* Sets the exchange's route and operand, from a path that still has its escapes. */
qog_status qog_route_find(qog_exchange *exchange, const char *method, const char *path);

/* Appends the names of all the fields that the route takes, each after a space. */
void qog_route_list_fields(const qog_route *route, qog_text *names);

/* Whether the text begins as a form or a JSON object would, with a field that the route takes. */
bool qog_route_opens_with_field(const qog_route *route, const char *text);

/* Refuses a field that the route does not take, opens what it needs, and runs it. */
qog_status qog_route_follow(qog_exchange *exchange);

/* models.c */
qog_route_run qog_http_status, qog_http_problems, qog_http_problem, qog_http_list, qog_http_load,
    qog_http_show, qog_http_set, qog_http_drop;

/* The fields set, data.KEY, columns.KEY and maximize as changes to the model, or NULL for none. */
qog_status qog_http_read_changes(qog_exchange *exchange, qog_recipe **changes);

/* solutions.c */
qog_route_run qog_http_eval, qog_http_submit, qog_http_best, qog_http_solve;

/* download.c. The second ends an export that is still going, and so its lease. */
qog_route_run qog_http_matrix;
void qog_download_free(qog_exchange *exchange);

/* metrics.c. The last counts a request that has ended. */
qog_route_run qog_http_health, qog_http_metrics;
void qog_metrics_count(const qog_exchange *exchange, double seconds, bool completed);

#endif
