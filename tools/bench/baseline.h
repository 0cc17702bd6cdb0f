/* The plain ways of doing the same work, which the figures are set against. */
#ifndef QOG_BENCH_BASELINE_H
#define QOG_BENCH_BASELINE_H

#include <qog/view.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An assignment problem, as the dissertation's kernel takes it. */
typedef struct assignment {
    int resources, jobs;
    double lambda1, lambda2;
    const double *cost;
} assignment;

/* Each call does the work once, and gives the seconds that it took. */
typedef struct baseline {
    /* Chooses the device that the view is on, for the calls below. */
    qog_status (*select)(const qog_view_info *view);

    /* The memory that `fill` and `clear_then_add` write. Asking for 0 bytes frees it. */
    qog_status (*reserve)(int64_t bytes, int threads);
    qog_status (*read)(int64_t at, size_t bytes, void *host);

    int fills; /* ways of filling; the fastest is the one to beat */
    qog_status (*fill)(int way, double *seconds);

    /* The dissertation's method, into a packed f64 matrix. */
    qog_status (*clear_then_add)(const assignment *problem, double *seconds);

    /* Maps memory of the size of this view, which is not mapped, with no server in between. */
    qog_status (*map)(const qog_view_info *view, double *seconds);

    /* By every process, or 0 if the device's memory is the host's. Any thread may ask. */
    int64_t (*device_bytes_used)(void);
} baseline;

extern const baseline cpu_baseline, cuda_baseline;

#ifdef __cplusplus
}
#endif

#endif
