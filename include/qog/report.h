/* What the server says about models and solutions.
 *
 * The library allocates these structs, and later releases may add fields at their ends. That is
 * why lists of them are arrays of pointers. */
#ifndef QOG_REPORT_H
#define QOG_REPORT_H

#include <qog/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum qog_variable_kind {
    QOG_BINARY = 0,
    QOG_SPIN = 1,
    QOG_INTEGER = 2,
    QOG_SLACK = 3,    /* added for an inequality, and named after it */
    QOG_AUXILIARY = 4 /* added to bring the degree down to two */
} qog_variable_kind;

typedef enum qog_encoding {
    QOG_LOG = 0,
    QOG_UNARY = 1,
    QOG_ONEHOT = 2,
    QOG_DOMAINWALL = 3
} qog_encoding;

/* The names along one axis. */
typedef struct qog_labels {
    int64_t count;
    const char *const *names;
} qog_labels;

/* An array of variables, a table, or a `let` over variables. A scalar has rank 0. */
typedef struct qog_array {
    const char *name;
    int rank;
    int64_t shape[QOG_MAX_RANK];
    const char *axes[QOG_MAX_RANK];         /* each axis's size name, or "" */
    const qog_labels *labels[QOG_MAX_RANK]; /* NULL for an axis without labels */
} qog_array;

typedef struct qog_variable {
    const qog_array *array;
    qog_variable_kind kind;
    qog_encoding encoding;
    int64_t first_bit;
    int64_t bit_count;
} qog_variable;

typedef struct qog_param {
    const char *name;
    bool automatic;   /* a weight that is left to the server */
    qog_number value; /* unless automatic */
} qog_param;

typedef struct qog_constraint {
    const char *name;
    bool soft;
    const char *form;  /* the penalty's form, such as "square" or "pairs" */
    const char *rule;  /* where the weight comes from: "given", "range", "one-hot"... */
    bool varies;       /* instances differ in weight, and `weight` is the largest */
    qog_number weight; /* in the user's units. It and `rule` hold once the model is weighed */
} qog_constraint;

typedef struct qog_model_info {
    int64_t bits;
    qog_sense sense;
    bool weighed;      /* the weights and the offset have been needed, and so are known */
    qog_number offset; /* energy = the matrix's value + offset */
    size_t variable_count;
    const qog_variable *const *variables; /* in the order of their bits */
    size_t constraint_count;
    const qog_constraint *const *constraints;
    size_t param_count;
    const qog_param *const *params;
    size_t table_count;
    const qog_array *const *tables; /* `data` and `let` tables, which views may name */
    size_t warning_count;
    const char *const *warnings;

    /* If the model is exactly the search for a shortest tour, the name of its table of distances.
     * Otherwise that is "", and the obstacle says how it differs. */
    const char *tour_table, *tour_obstacle;
} qog_model_info;

/* What each bit stands for, and what a solver needs in order to move between feasible states. */
typedef struct qog_structure {
    /* Bit b adds bit_weight[b] to the element bit_element[b] (row-major) of the variable whose
     * bits include b. */
    int64_t bits;
    const int64_t *bit_element;
    const int64_t *bit_weight;

    /* Group g is group_bits[group_start[g]] up to group_bits[group_start[g + 1]]. A feasible
     * state sets exactly one of them if group_exact[g], else at most one. Groups of one
     * constraint are adjacent. At-most-one constraints on two bits are not listed. */
    int64_t group_count;
    const int64_t *group_start;
    const int64_t *group_bits;
    const uint8_t *group_exact;
    const int32_t *group_constraint;

    /* Slack s, of a linear inequality, has the bits from slack_first_bit[s] on, slack_width[s] of
     * them. Its penalty is least when their weighted sum is nearest to slack_constant[s] minus
     * the sum of term_weight[t] * bit term_bit[t], for t from slack_start[s] up to
     * slack_start[s + 1]. */
    int64_t slack_count;
    const int64_t *slack_first_bit;
    const int64_t *slack_width;
    const int64_t *slack_constant;
    const int64_t *slack_start;
    const int64_t *term_bit;
    const int64_t *term_weight;
    const int32_t *slack_constraint;

    /* Quota q is quota_bits[quota_start[q]] up to quota_bits[quota_start[q + 1]]. A feasible state
     * sets exactly quota_total[q] of them. That is never 1, which makes a group, and it is 0 for
     * what is left of a group with an element that is fixed at 1. */
    int64_t quota_count;
    const int64_t *quota_start;
    const int64_t *quota_bits;
    const int64_t *quota_total;
} qog_structure;

typedef struct qog_violation {
    const char *constraint;
    int rank; /* the number of the constraint's `for` indices */
    int64_t index[QOG_MAX_RANK];
    double amount;                    /* how far outside its bounds, in the user's units */
    const char *labels[QOG_MAX_RANK]; /* of each index; NULL for one that has none */
} qog_violation;

typedef struct qog_values {
    const qog_array *array;
    int64_t count;
    const double *values; /* row-major */
} qog_values;

/* One solution, recomputed from the model. */
typedef struct qog_result {
    qog_number energy;    /* the matrix's value plus the offset */
    qog_number objective; /* the user's own, in their sense; soft constraints count against it */
    bool feasible;        /* every hard constraint holds */
    int64_t violation_count;
    size_t violations_listed;
    const qog_violation *const *violations; /* the first few, of hard constraints */
    size_t values_count;
    const qog_values *const *values; /* declared variables, then each `let` over them */
    int64_t bits;
    const uint8_t *solution; /* a byte, 0 or 1, for each bit */
} qog_result;

/* Rows from `first` up to, but without, `end`. */
typedef struct qog_range {
    int64_t first, end;
} qog_range;

/* Where a view keeps its contents. Places are in bytes from the start of its memory, and each is
 * a multiple of 256. */
typedef struct qog_geometry {
    qog_layout layout;
    qog_dtype dtype; /* never QOG_AUTO */
    int64_t bits;    /* n; 0 for a table */
    int64_t bytes;   /* of all the arrays together */
    /* The values come first. packed and csr have rank 1; upper and symmetric are n by n. The rows
     * of symmetric are padded with zeros, so use the strides. */
    int rank;
    int64_t shape[QOG_MAX_RANK];
    int64_t strides[QOG_MAX_RANK]; /* in elements */
    int64_t h_at;                  /* n doubles, in symmetric and csr; else -1 */
    int64_t row_start_at;          /* n + 1 int64_t, in csr; else -1 */
    int64_t column_at;             /* an int32_t for each value, sorted in a row, in csr; else -1 */
    /* A shard holds only `rows` of the matrix, or of a table's first axis. Its shape, `h` and
     * `row_start` then count from rows.first, and its columns still from 0. */
    qog_range rows;
    bool is_shard; /* `rows` are not all of them */
} qog_geometry;

/* What building a view cost. */
typedef struct qog_timing {
    double seconds;         /* the whole build, in the server */
    double device_seconds;  /* that the GPU, or the threads, spent writing the view */
    double compile_seconds; /* in the kernel compiler */
    int compiles;           /* kernels that no cache held */
} qog_timing;

#ifdef __cplusplus
}
#endif

#endif
