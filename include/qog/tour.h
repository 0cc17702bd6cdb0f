/* Tours in files: TSPLIB's .tour, and a picture of the route.
 *
 * A tour is each city once, by its number from 0, in the order of the visits. */
#ifndef QOG_TOUR_H
#define QOG_TOUR_H

#include <qog/formats.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fails, naming the first fault, unless it is a tour. */
QOG_API qog_status qog_tour_check(const int32_t *tour, int64_t cities);

/* The values named `tour`, as `aco` and the problem `tsp` report them, or NULL. Those of a result
 * that is not feasible mean nothing. */
QOG_API const qog_values *qog_result_tour(const qog_result *result);

/* Reads the first tour of a TSPLIB file, which must have that many cities. `listener` may be NULL,
 * here and below. */
QOG_API qog_status qog_tour_read(const char *path, int64_t cities, const qog_listener *listener,
                                 int32_t *tour);

/* Writes a TSPLIB file. `path` is as in qog_export_options. `length` may be NULL. */
QOG_API qog_status qog_tour_write(const int32_t *tour, int64_t cities, const char *length,
                                  const char *path, const qog_listener *listener);

/* Where a model's cities are, and their labels. It needs no server once it is made. */
typedef struct qog_atlas qog_atlas;

/* The places are the rows of the model's table `display`, or else of its first table with a row for
 * each city and 2 or 3 columns. The first column goes to the right, and the second up. */
QOG_API qog_status qog_model_atlas(qog_model *model, qog_atlas **atlas);

/* NULL is allowed. */
QOG_API void qog_atlas_free(qog_atlas *atlas);

/* Draws the route as SVG. `title` may be NULL. */
QOG_API qog_status qog_atlas_plot(const qog_atlas *atlas, const int32_t *tour, int64_t cities,
                                  const char *title, const char *path,
                                  const qog_listener *listener);

#ifdef __cplusplus
}
#endif

#endif
