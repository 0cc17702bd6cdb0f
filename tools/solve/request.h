/* What the command line asks for. */
#ifndef QOG_SOLVE_REQUEST_H
#define QOG_SOLVE_REQUEST_H

#include <qog/solve.h>

typedef struct qog_request {
    const char *operand; /* NULL when the input flags say it all */
    const char *start, *output, *plot;
    qog_solve_options options;

    /* One search for each point. Without --sweep there is one, and `key` is empty. */
    char key[128];
    double from, to;
    int64_t points;
} qog_request;

/* Exits on wrong usage, and after --help or --version. Only a process that `reports` needs to
 * reach the files that it is to write. */
qog_request qog_request_parse(int argc, char **argv, bool reports);

/* The swept parameter's value at a point. */
qog_number qog_request_value(const qog_request *request, int64_t point);

/* Gives the recipe that value, if there is a sweep. */
qog_status qog_request_apply(const qog_request *request, int64_t point, qog_recipe *recipe);

#endif
