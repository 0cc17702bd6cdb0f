/* What a board needs from the matrix: its followers, and whether it is a path. */
#include "chain_bits.h"
#include "fail.h"
#include "moveset.h"
#include "slack.h"

#include <math.h>
#include <string.h>

enum { LEAST_PATH = 5, MOST_PATH = 1 << 15 };

const qog_chain_engine *qog_chain_engine_of(const qog_workspace *space) {
#ifdef QOG_HAVE_CUDA
    if (space->engine == &qog_cuda_engine)
        return &qog_cuda_chain_engine;
#endif
    (void)space;
    return &qog_cpu_chain_engine;
}

/* A few of the matrix's rows, on the host. */
typedef struct excerpt {
    qog_dtype dtype;
    int64_t *start, stride;
    int32_t *column; /* NULL when dense */
    void *values;
} excerpt;

static qog_status copy_rows(const qog_workspace *space, int64_t first, int64_t count,
                            qog_arena *arena, excerpt *rows) {
    const qog_matrix *matrix = &space->matrix;
    const qog_chain_engine *engine = qog_chain_engine_of(space);
    size_t size = qog_dtype_size(matrix->dtype), starts = (size_t)count + 1;
    *rows = (excerpt){matrix->dtype, qog_arena_allocate(arena, starts, sizeof(int64_t)),
                      .stride = matrix->stride};
    if (!rows->start)
        return QOG_NO_MEMORY();
    for (int64_t k = 0; k <= count; k++)
        rows->start[k] = (first + k) * matrix->stride;
    if (matrix->row_start)
        QOG_TRY(engine->copy(rows->start, matrix->row_start + first, starts * sizeof(int64_t)));
    size_t at = (size_t)rows->start[0], cells = (size_t)rows->start[count] - at;
    for (int64_t k = 0; k <= count; k++)
        rows->start[k] -= (int64_t)at;
    rows->values = qog_arena_allocate(arena, cells + 1, size);
    rows->column = matrix->row_start ? qog_arena_allocate(arena, cells + 1, sizeof(int32_t)) : NULL;
    if (!rows->values || (matrix->row_start && !rows->column))
        return QOG_NO_MEMORY();
    if (rows->column)
        QOG_TRY(engine->copy(rows->column, matrix->column + at, cells * sizeof(int32_t)));
    return engine->copy(rows->values, (const char *)matrix->values + at * size, cells * size);
}

/* Gives a cell's value and its column. */
static double read_cell(const excerpt *rows, int64_t at, int64_t *column) {
    *column = rows->column ? rows->column[at] : at % rows->stride;
    return QOG_CELL(double, rows->dtype, rows->values, at);
}

/* Counts a bit's term in place[bit + 1], or with `terms`, puts it there. */
static void add_term(int64_t *place, qog_follower_term *terms, int64_t bit,
                     qog_follower_term term) {
    if (terms)
        terms[place[bit + 1]] = term;
    place[bit + 1]++;
}

static void add_terms(const qog_structure *structure, const excerpt *rows, int64_t auxiliaries,
                      int64_t *place, qog_follower_term *terms) {
    for (int64_t s = 0; s < structure->slack_count; s++) {
        for (int64_t t = structure->slack_start[s]; t < structure->slack_start[s + 1]; t++)
            add_term(place, terms, structure->term_bit[t],
                     (qog_follower_term){-(double)structure->term_weight[t], s});
    }
    for (int64_t k = 0; k < auxiliaries; k++) {
        for (int64_t at = rows->start[k], bit; at < rows->start[k + 1]; at++) {
            double cell = read_cell(rows, at, &bit);
            if (cell != 0)
                add_term(place, terms, bit, (qog_follower_term){cell, structure->slack_count + k});
        }
    }
}

/* A slack's first bit is worth 1, and is in no term but W * (constant - ...)^2. */
static qog_follower read_slack(const qog_structure *structure, int64_t s, const double *h,
                               bool soft) {
    double constant = (double)structure->slack_constant[s], steps = 0;
    const int64_t *start = &structure->slack_start[s];
    for (int64_t t = start[0]; t < start[1]; t++)
        steps += fabs((double)structure->term_weight[t]) / (double)(start[1] - start[0]);
    return (qog_follower){.base = constant,
                          .weight = h[structure->slack_first_bit[s]] / (1 - 2 * constant),
                          .most = (double)qog_slack_value(structure, s, NULL),
                          .strain = soft || steps == 0 ? 0 : 1 / steps};
}

static qog_status add_followers(qog_moveset *set, const qog_structure *structure,
                                const qog_model_info *info, const qog_workspace *space,
                                const double *h, qog_arena *scratch) {
    int64_t slacks = structure->slack_count, auxiliaries = set->bits - set->first_auxiliary;
    excerpt rows = {0};
    if (auxiliaries)
        QOG_TRY(copy_rows(space, set->first_auxiliary, auxiliaries, scratch, &rows));
    qog_follower *followers;
    qog_follower_term *terms;
    int64_t *start;
    QOG_MOVESET_NEW(set, followers, slacks + auxiliaries);
    for (int64_t s = 0; s < slacks; s++) {
        followers[s] =
            read_slack(structure, s, h, info->constraints[structure->slack_constraint[s]]->soft);
        set->board.walled |= followers[s].strain > 0;
    }
    for (int64_t k = 0; k < auxiliaries; k++)
        followers[slacks + k] = (qog_follower){h[set->first_auxiliary + k], .auxiliary = true};
    QOG_MOVESET_NEW(set, start, set->bits + 1);
    add_terms(structure, &rows, auxiliaries, start + 1, NULL);
    for (int64_t bit = 0; bit < set->bits; bit++)
        start[bit + 2] += start[bit + 1];
    QOG_MOVESET_NEW(set, terms, start[set->bits + 1]);
    add_terms(structure, &rows, auxiliaries, start, terms);
    set->board.follower_count = (int32_t)(slacks + auxiliaries);
    set->board.followers = followers;
    set->board.term_start = start;
    set->board.terms = terms;
    return QOG_OK;
}

/* Under a tight inequality, a slot can seldom change unless another makes room for it. */
static void trade_more(qog_moveset *set) {
    const qog_board *board = &set->board;
    for (qog_slot *slot = set->slots; slot < set->slots + board->slot_count; slot++) {
        int32_t bit =
            qog_slot_is_number(slot) ? slot->first : set->options[slot->first + slot->values - 1];
        if (slot->kind != QOG_SLOT_SEAT && slot->trades &&
            board->term_start[bit + 1] > board->term_start[bit])
            slot->trades = QOG_SLOT_TRADES / 2;
    }
}

static bool is_one_permutation(const qog_moveset *set) {
    int32_t seats = set->board.slot_count;
    bool is = set->circle_count == 1 && set->circles->real == seats &&
              set->slots->values == seats && seats >= LEAST_PATH && seats <= MOST_PATH &&
              set->slots[1].first == seats;
    for (int32_t k = 0; is && k < seats * seats; k++)
        is = set->options[k] >= 0;
    return is;
}

static void transpose(qog_moveset *set) {
    int32_t seats = set->board.slot_count, *options = set->options;
    for (int32_t row = 0; row < seats; row++) {
        for (int32_t column = 0; column < row; column++) {
            int32_t bit = options[row * seats + column];
            options[row * seats + column] = options[column * seats + row];
            options[column * seats + row] = bit;
        }
    }
}

/* Whether a value has one linear term at every seat but the ends. */
static bool is_even_inside(const qog_moveset *set, const double *h) {
    int32_t seats = set->board.slot_count;
    bool even = true;
    for (int32_t k = 2 * seats; even && k < (seats - 1) * seats; k++)
        even = h[set->options[k]] == h[set->options[k - seats]];
    return even;
}

/* `places` gets each bit's seat, and then each one's value. */
static qog_status find_reach(const qog_moveset *set, qog_workspace *space, int32_t *places,
                             int *reach) {
    const qog_chain_engine *engine = qog_chain_engine_of(space);
    int32_t seats = set->board.slot_count;
    size_t bytes = 2 * (size_t)set->bits * sizeof *places;
    memset(places, -1, bytes);
    for (int32_t k = 0; k < seats * seats; k++) {
        places[set->options[k]] = k / seats;
        places[set->bits + set->options[k]] = k % seats;
    }
    void *there;
    QOG_TRY(engine->allocate(bytes, &there));
    qog_seating seating = {space->matrix, seats, there, (int32_t *)there + set->bits};
    qog_status status = engine->copy(there, places, bytes);
    if (status == QOG_OK)
        status = engine->find_reach(space, &seating, reach);
    engine->release(there);
    return status;
}

/* It is taken from the couplings of the two seats in the middle. */
static qog_status add_near(qog_moveset *set, const qog_workspace *space, const double *h,
                           const int32_t *places, qog_arena *scratch) {
    int64_t seats = set->board.slot_count, middle = seats / 2, side = seats + 1;
    const int32_t *options = set->options;
    double *near;
    QOG_MOVESET_NEW(set, near, side * side);
    for (int64_t value = 0; value < seats; value++) {
        excerpt row;
        QOG_TRY(copy_rows(space, options[middle * seats + value], 1, scratch, &row));
        for (int64_t at = 0, bit; at < row.start[1]; at++) {
            double cell = read_cell(&row, at, &bit);
            if (cell != 0 && places[bit] == middle + 1)
                near[value * side + places[set->bits + bit]] = cell;
        }
        double inside = h[options[seats + value]];
        near[seats * side + value] = h[options[value]] - inside;
        near[value * side + seats] = h[options[(seats - 1) * seats + value]] - inside;
    }
    for (int64_t k = 0; k < seats * seats; k++)
        set->board.directed |=
            near[k / seats * side + k % seats] != near[k % seats * side + k / seats];
    set->board.near = near;
    set->sweep = seats * seats;
    return QOG_OK;
}

/* Either family of groups may be the one that is in order. */
static qog_status find_path(qog_moveset *set, qog_workspace *space, const double *h,
                            qog_arena *scratch) {
    int32_t *places = qog_arena_allocate(scratch, 2 * (size_t)set->bits, sizeof *places);
    if (!places)
        return QOG_NO_MEMORY();
    for (int turn = 0; turn < 2; turn++, transpose(set)) {
        int reach = 0;
        if (is_even_inside(set, h))
            QOG_TRY(find_reach(set, space, places, &reach));
        if (reach & QOG_REACH_NEXT && reach < QOG_REACH_FAR) {
            set->board.closed = reach & QOG_REACH_AROUND;
            return add_near(set, space, h, places, scratch);
        }
    }
    return QOG_OK;
}

qog_status qog_moveset_fit(qog_moveset *set, const qog_structure *structure,
                           const qog_model_info *info, qog_workspace *space,
                           const qog_landscape *landscape) {
    for (int64_t bit = 0; bit < set->bits; bit++)
        set->board.noise = fmax(set->board.noise, 4 * landscape->noise[bit]);
    qog_arena scratch = {0};
    qog_status status = QOG_OK;
    if (structure->slack_count > 0 || set->first_auxiliary < set->bits)
        status = add_followers(set, structure, info, space, landscape->h, &scratch);
    else if (is_one_permutation(set))
        status = find_path(set, space, landscape->h, &scratch);
    if (set->board.terms)
        trade_more(set);
    qog_arena_free(&scratch);
    return status;
}
