/* The exact method: enumerate, and hand in the lowest states. */
#include "enumeration.h"
#include "fail.h"
#include "methods.h"

/* How many spellings of each solution to allow for, where integers have several. */
enum { ALIASES = 16 };

static qog_status submit_rank(qog_search *search, const qog_enumeration *enumeration, size_t rank) {
    uint8_t state[QOG_CUBES_MAX_BITS];
    for (int64_t bit = 0; bit < search->bits; bit++)
        state[bit] = enumeration->lowest[rank].word >> bit & 1;
    return qog_search_submit(search, state);
}

static qog_status enumerate(qog_search *search, qog_enumeration *enumeration) {
    bool complete;
    do {
        QOG_TRY(qog_enumeration_advance(enumeration));
        QOG_TRY(submit_rank(search, enumeration, 0));
        complete = enumeration->cubes_done == enumeration->cube_count;
    } while (!complete && qog_search_continue(search, (double)enumeration->cubes_done /
                                                          (double)enumeration->cube_count));
    for (size_t rank = 1; rank < enumeration->count; rank++)
        QOG_TRY(submit_rank(search, enumeration, rank));
    search->report.optimal = complete && enumeration->lossless;
    return QOG_OK;
}

static qog_status run(qog_search *search) {
    /* A few hundred cells at most, which the enumeration widens to its own types. */
    int64_t packed[QOG_CUBES_MAX_BITS * (QOG_CUBES_MAX_BITS + 1) / 2];
    qog_dtype dtype = search->space.matrix.dtype;
    size_t cells = (size_t)(search->bits * (search->bits + 1) / 2);
    QOG_TRY(qog_view_read(search->view, 0, cells * qog_dtype_size(dtype), packed));

    size_t room = (size_t)search->options.solutions;
    if (room > 1 && search->has_aliases)
        room *= ALIASES;
    qog_enumeration enumeration;
    qog_status status = qog_enumeration_create(&search->space, (int)search->bits, dtype, packed,
                                               (int)search->declared_bits, room, &enumeration);
    if (status == QOG_OK)
        status = enumerate(search, &enumeration);
    qog_enumeration_free(&enumeration);
    return status;
}

const qog_solver qog_solver_exact = {
    .method = {"exact", "try every state of a small model"},
    .most_bits = QOG_CUBES_MAX_BITS,
    .need = QOG_NEED_CELLS,
    .run = run,
};
