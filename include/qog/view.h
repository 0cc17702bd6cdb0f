/* A view: one model version as memory, leased from the server and mapped with no copy. */
#ifndef QOG_VIEW_H
#define QOG_VIEW_H

#include <qog/model.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qog_view qog_view;

/* Zero it, then set `size` to its sizeof. Zeros, or NULL for the whole, ask for packed f64. */
typedef struct qog_view_options {
    size_t size;
    qog_layout layout;
    qog_dtype dtype;
    bool round;        /* round cells that the type cannot hold exactly, instead of failing */
    bool protect;      /* share GPU memory by a descriptor, and map it read-only */
    bool unmapped;     /* take the lease, but map nothing and start no GPU context */
    const char *table; /* with QOG_TABLE, the table's name */
    /* For a shard, give its rows, or else its number (from 0) among `shards`, which are cut as by
     * qog_shard_rows. A shard's type cannot be QOG_AUTO. */
    const qog_range *rows;
    int64_t shard, shards;
} qog_view_options;

typedef struct qog_view_info {
    uint64_t id; /* never reused by this server */
    const qog_geometry *geometry;
    qog_number offset; /* energy = the matrix's value + offset */
    qog_sharing sharing;
    int device; /* the CUDA ordinal in this process; -1 for host memory, or when unmapped */
    bool built; /* this request built the view, rather than finding it */
    const qog_timing *timing;

    /* Device pointers if `device` >= 0, in that device's primary context. NULL when the layout
     * has no such array, or when unmapped. */
    const void *values;
    const double *h;
    const int64_t *row_start;
    const int32_t *column;

    uint8_t device_uuid[16];
    uint8_t ipc_handle[64]; /* with QOG_SHARE_CUDA_IPC: a cudaIpcMemHandle_t, until the release */
} qog_view_info;

/* The rows of shard number `shard`, from 0, when a view with `rows` rows (a matrix's bits) is cut
 * into `shards`. Packed shards get about the same number of cells, and others of rows. */
QOG_API qog_status qog_shard_rows(qog_layout layout, int64_t rows, int64_t shard, int64_t shards,
                                  qog_range *range);

/* Leases the view, which the server builds if it has to, and maps it. */
QOG_API qog_status qog_view_acquire(qog_model *model, const qog_view_options *options,
                                    qog_view **view);

/* qog_model_load and qog_view_acquire as one step: if the server refuses either, it is as it was.
 * If this process then cannot map the view, the call fails but the name keeps its new version,
 * which others may already have opened. */
QOG_API qog_status qog_model_build(qog_server *server, const qog_recipe *recipe, const char *name,
                                   const qog_view_options *options, qog_model **model,
                                   qog_view **view);

/* The answer lasts as long as the view. */
QOG_API const qog_view_info *qog_view_describe(const qog_view *view);

/* Copies `bytes` bytes, from the place `at` in the view's memory, to the host. */
QOG_API qog_status qog_view_read(const qog_view *view, int64_t at, size_t bytes, void *host);

/* Waits for this process's GPU work, unmaps the view and ends the lease. NULL is allowed. */
QOG_API void qog_view_release(qog_view *view);

/* Writable memory of this process's own. It holds no lease. */
typedef struct qog_copy qog_copy;

/* Copies from a view, a draft or another copy, whose device is `device`, once this process's GPU
 * work is done. The copy is on the same device, or with `to_host` in host memory. */
QOG_API qog_status qog_copy_create(const void *array, size_t bytes, int device, bool to_host,
                                   qog_copy **copy);

/* A multiple of 256. */
QOG_API void *qog_copy_address(const qog_copy *copy);

/* Waits for this process's GPU work first. NULL is allowed. */
QOG_API void qog_copy_free(qog_copy *copy);

#ifdef __cplusplus
}
#endif

#endif
