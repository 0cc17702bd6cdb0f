/* Files: reading them into recipes and samples, the built-in problems, and writing models out.
 *
 * Wherever a file is read, "-" is standard input, and the file may be gzipped. */
#ifndef QOG_FORMATS_H
#define QOG_FORMATS_H

#include <qog/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum qog_note_kind {
    QOG_NOTICE = 0, /* something was assumed */
    QOG_WARNING = 1 /* something was lost */
} qog_note_kind;

/* Hears what is not an error. Zero it, then set `size` to its sizeof. Any callback may be NULL. */
typedef struct qog_listener {
    size_t size;
    void *context;
    void (*note)(void *context, qog_note_kind kind, const char *message);

    /* Called now and then while `path` is read or written. `done` runs from 0 to 1, or is negative
     * while the length is unknown; the last call has 1. Return false to give up. */
    bool (*progress)(void *context, const char *path, double done);

    /* Stands in for the file system: the call then opens no path itself, not even "-". It gives a
     * descriptor for the library to close, or fails with a message from qog_error_set. In
     * FILE:COLUMN the first colon ends the name. A write that fails is not undone, and an export
     * tells what it can of its losses before its first byte. */
    qog_status (*open_file)(void *context, const char *path, bool to_write, int *descriptor);
} qog_listener;

/* An input and the programs' input flags. Zero it, then set `size` to its sizeof. */
typedef struct qog_input_options {
    size_t size;
    const char *path;            /* NULL when `problem` and `data` say it all */
    const char *format;          /* NULL: told from content and extension */
    const char *problem;         /* a built-in problem; the file at `path` is its first table */
    int64_t instance;            /* of a file that holds several, from 1; 0 is the first */
    bool maximize;               /* whatever the input says */
    const char *const *settings; /* each KEY=VALUE; ends with NULL */
    const char *const *data;     /* each KEY=FILE[:COLUMN,...]; ends with NULL */
    const qog_listener *listener;
} qog_input_options;

/* Reads the input and its tables. It needs no server. */
QOG_API qog_status qog_input_read(const qog_input_options *options, qog_recipe **recipe);

/* Reads `settings`, `data` and `maximize` alone, as changes to `model` for qog_model_set. */
QOG_API qog_status qog_input_read_changes(const qog_input_options *options, qog_model *model,
                                          qog_recipe **changes);

/* The default name for the input's model: the file's stem, else the problem's name. It is cut to
 * fit `room` bytes. */
QOG_API void qog_input_name(const qog_input_options *options, char *name, size_t room);

/* Reads FILE[:COLUMN,...] into the recipe's table `name`. The table's declaration in the recipe's
 * source tells a grid from rows of key,...,value. `listener` may be NULL. */
QOG_API qog_status qog_recipe_read_table(qog_recipe *recipe, const char *name, const char *file,
                                         const qog_listener *listener);

/* Points, for qog/cluster.h. For some of your own, zero it, then set `size` to its sizeof. */
typedef struct qog_points {
    size_t size;
    int64_t count, dimensions;
    const double *values;       /* row-major: a row for each point */
    const char *const *columns; /* a name for each dimension, or NULL */
    const char *const *rows;    /* a label for each point, or NULL */
} qog_points;

/* Reads CSV, TSV, columns set apart by blanks, .npy or .mtx. `columns` picks the coordinates by
 * name or by number from 1, as in "height,3". With NULL they are all the columns but those of text,
 * ids or classes, which the listener is told of. The answer always names its columns. */
QOG_API qog_status qog_points_read(const char *path, const char *columns,
                                   const qog_listener *listener, qog_points **points);

/* Frees what qog_points_read gave. NULL is allowed. */
QOG_API void qog_points_free(qog_points *points);

typedef struct qog_samples {
    size_t count; /* at least 1 */
    int64_t bits;
    const uint8_t *rows; /* a byte, 0 or 1, for each bit of each sample */
} qog_samples;

/* `text` is one sample, such as "0110", or @FILE for any number of them: text, CSV or .npy, in 0
 * and 1 or in -1 and +1. Each must have `bits` bits. A header that numbers the columns gives their
 * order. `listener` may be NULL. */
QOG_API qog_status qog_samples_read(const char *text, int64_t bits, const qog_listener *listener,
                                    qog_samples **samples);

/* The same for a model, whose names for its bits may head the columns in any order. */
QOG_API qog_status qog_model_read_samples(qog_model *model, const char *text,
                                          const qog_listener *listener, qog_samples **samples);

/* NULL is allowed. */
QOG_API void qog_samples_free(qog_samples *samples);

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_export_options {
    size_t size;
    const char *path;   /* NULL or "-": standard output. A name that ends in .gz is gzipped */
    const char *format; /* NULL: told from the extension; "whole" on standard output */
    qog_dtype dtype;    /* of the view that is written; QOG_AUTO picks one that is exact */
    bool round;
    const qog_listener *listener;
} qog_export_options;

/* Streams the model to a file, which is replaced only once the new one is complete. */
QOG_API qog_status qog_model_export(qog_model *model, const qog_export_options *options);

/* The distinct name that an export gives each bit, such as "Ann" or "x[Ann,2]". A model with no
 * labels has none: its bits go by their numbers. Free the answer with qog_free. */
QOG_API qog_status qog_model_label_bits(qog_model *model, qog_labels **labels);

/* Zero it, then set `size` to its sizeof. */
typedef struct qog_solutions_options {
    size_t size;
    const char *path;               /* as in qog_export_options */
    const char *parameter;          /* a column for what differs between the results, or NULL */
    const double *parameter_values; /* its value for each result */
    const qog_listener *listener;
} qog_solutions_options;

/* Writes CSV with a row for each element of each result's values. qog_samples_read reads it back.
 */
QOG_API qog_status qog_solutions_write(const qog_result *const *results, size_t count,
                                       const qog_solutions_options *options);

typedef struct qog_format_info {
    const char *name;
    const char *summary;
    bool reads, writes;
} qog_format_info;

/* Describes each format in turn, from 0. Past the last it returns NULL. */
QOG_API const qog_format_info *qog_format_at(size_t index);

typedef struct qog_problem {
    const char *name;
    const char *summary;
    const char *source;
} qog_problem;

/* Each built-in problem in turn, from 0. Past the last it returns NULL. */
QOG_API const qog_problem *qog_problem_at(size_t index);
QOG_API qog_status qog_problem_find(const char *name, const qog_problem **problem);

#ifdef __cplusplus
}
#endif

#endif
