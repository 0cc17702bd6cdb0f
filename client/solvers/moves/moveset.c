/* From a model's structure to its slots.
 *
 * - A grid is a circle with a seat for each row, whose value is a column. A column is among the
 *   values as often as it must be chosen. Spare seats hold the columns that are not in use, and
 *   one more value stands for no column. Where a row and a column have no bit in common, or one
 *   that must be chosen is not, the matrix's own penalty keeps the chain away.
 * - A quota is a circle whose values are its bits, with a real seat for each that is set.
 * - A group that stands alone is a choice among its bits, and a free bit one between it and none.
 * - An integer of several bits is a number. */
#include "moveset.h"

#include "claims.h"
#include "fail.h"

/* It is run twice: to count, with no arrays, and then to fill them in. */
typedef struct builder {
    qog_moveset *set;
    qog_claims claims;
    int32_t *tickets;
    int32_t *place; /* of each column, in its grid */
    int64_t slot_count, option_count, ticket_count;
} builder;

static void add_option(builder *b, int32_t bit) {
    if (b->set->options)
        b->set->options[b->option_count] = bit;
    b->option_count++;
}

static int32_t add_empty_options(builder *b, int32_t count) {
    for (int32_t k = 0; k < count; k++)
        add_option(b, -1);
    return (int32_t)(b->option_count - count);
}

static void add_slot(builder *b, qog_slot slot, int32_t value, int32_t tickets) {
    if (b->set->slots) {
        b->set->slots[b->slot_count] = slot;
        b->set->dealt[b->slot_count] = value;
        b->set->movers += tickets > 0;
        for (int32_t k = 0; k < tickets; k++)
            b->tickets[b->ticket_count + k] = (int32_t)b->slot_count;
    }
    b->slot_count++;
    b->ticket_count += tickets;
}

/* Returns a seat of the circle, but for its options. */
static qog_slot open_circle(builder *b, int32_t count, int32_t real, int32_t values) {
    int32_t first = (int32_t)b->slot_count;
    b->set->circles[b->set->circle_count++] = (qog_circle){first, count, real};
    return (qog_slot){QOG_SLOT_SEAT, 0, values, 1, first, count, QOG_SLOT_TRADES};
}

static void add_quota(builder *b, const qog_line *line) {
    qog_slot seat = open_circle(b, line->size, line->total, line->size);
    seat.partner += line->total;
    seat.partners -= line->total;
    seat.first = (int32_t)b->option_count;
    for (int32_t k = 0; k < line->size; k++)
        add_option(b, line->bits[k]);
    for (int32_t k = 0; k < line->total; k++)
        add_slot(b, seat, k, seat.partners ? line->size / line->total : 0);
    seat.first = add_empty_options(b, line->size);
    for (int32_t k = line->total; k < line->size; k++)
        add_slot(b, seat, k, 0);
}

static void deal_columns(builder *b, int32_t first, const qog_slot *seat) {
    const qog_line *lines = b->claims.lines;
    int32_t *dealt = b->set->dealt + seat->partner;
    for (int32_t k = first; k >= 0; k = lines[k].next) {
        for (int32_t copy = 0; lines[k].is_column && copy < lines[k].total; copy++)
            *dealt++ = b->place[k];
    }
}

static void add_grid(builder *b, int32_t first) {
    const qog_line *lines = b->claims.lines;
    int32_t rows = 0, columns = 0, places = 0;
    for (int32_t k = first; k >= 0; k = lines[k].next) {
        rows += lines[k].is_row;
        b->place[k] = columns;
        columns += lines[k].is_column;
        places += lines[k].is_column ? lines[k].total : 0;
    }
    int32_t seats = rows > places ? rows : places;
    qog_slot seat = open_circle(b, seats, rows, columns + (seats > places));
    for (int32_t k = first; k >= 0; k = lines[k].next) {
        if (!lines[k].is_row)
            continue;
        seat.first = add_empty_options(b, seat.values);
        for (int32_t at = 0; b->set->options && at < lines[k].size; at++) {
            int32_t bit = lines[k].bits[at];
            b->set->options[seat.first + b->place[b->claims.column[bit]]] = bit;
        }
        add_slot(b, seat, columns, seats > 1 ? seat.values / 2 : 0);
    }
    seat.first = add_empty_options(b, seat.values);
    for (int32_t k = rows; k < seats; k++)
        add_slot(b, seat, columns, 0);
    if (b->set->dealt)
        deal_columns(b, first, &seat);
}

static void add_choice(builder *b, const int32_t *bits, int32_t count, bool exact) {
    qog_slot slot = {QOG_SLOT_CHOICE, (int32_t)b->option_count, count + !exact, .width = 1};
    add_empty_options(b, !exact);
    for (int32_t k = 0; k < count; k++)
        add_option(b, bits[k]);
    add_slot(b, slot, 0, slot.values - 1);
}

static void add_lines(builder *b) {
    for (int32_t k = 0; k < b->claims.line_count; k++) {
        const qog_line *line = &b->claims.lines[k];
        if (line->grid == k)
            add_grid(b, k);
        else if (line->is_row && line->total > 1)
            add_quota(b, line);
        else if (line->is_row && line->grid < 0)
            add_choice(b, line->bits, line->size, line->exact);
    }
}

static int64_t end_element(const qog_structure *structure, int64_t bit, int64_t end) {
    int64_t next = bit + 1;
    while (next < end && structure->bit_element[next] == structure->bit_element[bit])
        next++;
    return next;
}

/* Adds what no line has claimed of a variable. */
static void add_variable(builder *b, const qog_structure *structure, const qog_variable *variable) {
    int64_t first = variable->first_bit, end = first + variable->bit_count;
    bool log = variable->encoding == QOG_LOG, wide = false;
    for (int64_t bit = first + 1; bit < end; bit++)
        wide |= structure->bit_element[bit] == structure->bit_element[bit - 1];
    for (int64_t next; first < end; first = next) {
        next = end_element(structure, first, end);
        bool number = wide && variable->kind == QOG_INTEGER && variable->encoding != QOG_ONEHOT &&
                      (!log || next - first <= QOG_SLOT_LOG_WIDTH);
        qog_slot slot = {log ? QOG_SLOT_LOG : QOG_SLOT_UNARY, (int32_t)first, 1,
                         .width = (int32_t)(next - first)};
        for (int64_t bit = first; bit < next; bit++) {
            number &= b->claims.row[bit] == QOG_UNCLAIMED;
            slot.values += number ? (int32_t)structure->bit_weight[bit] : 0;
        }
        if (number)
            add_slot(b, slot, 0, 2 * (log ? slot.width : 2));
        b->set->constrained |= number;
        for (int32_t bit = (int32_t)first; !number && bit < next; bit++) {
            if (b->claims.row[bit] == QOG_UNCLAIMED)
                add_choice(b, &bit, 1, false);
        }
    }
}

static bool are_alike(const qog_slot *a, const qog_slot *b) {
    return a->kind == b->kind && (a->kind != QOG_SLOT_CHOICE || a->values == b->values);
}

/* Slots that are alike and next to each other trade values. That keeps many a constraint which
 * has been left to its penalty. */
static void pair_slots(const builder *b, int64_t first) {
    qog_slot *slots = b->set->slots;
    for (int64_t end; slots && first < b->slot_count; first = end) {
        for (end = first + 1; end < b->slot_count && are_alike(&slots[first], &slots[end]);)
            end++;
        for (int64_t k = first; k < end && slots[k].kind != QOG_SLOT_SEAT; k++) {
            slots[k].partner = (int32_t)first;
            slots[k].partners = (int32_t)(end - first);
            slots[k].trades = end - first > 1;
        }
    }
}

static void add_slots(builder *b, const qog_structure *structure, const qog_model_info *info) {
    b->slot_count = b->option_count = b->ticket_count = b->set->circle_count = 0;
    add_lines(b);
    pair_slots(b, 0);
    b->set->constrained = b->slot_count > 0 || structure->slack_count > 0;
    for (size_t k = 0; k < info->variable_count; k++) {
        const qog_variable *variable = info->variables[k];
        int64_t first = b->slot_count;
        if (variable->kind == QOG_AUXILIARY) {
            b->set->first_auxiliary = variable->first_bit;
            b->set->constrained = true;
        } else {
            add_variable(b, structure, variable);
            pair_slots(b, first);
        }
    }
}

qog_status qog_moveset_create(const qog_structure *structure, const qog_model_info *info,
                              qog_moveset *set) {
    *set = (qog_moveset){.bits = structure->bits, .first_auxiliary = structure->bits};
    builder b = {.set = set};
    QOG_TRY(qog_claims_settle(structure, &set->arena, &b.claims));
    for (int64_t s = 0; s < structure->slack_count; s++) { /* any other slack is searched */
        for (int64_t k = 0; k < structure->slack_width[s]; k++)
            b.claims.row[structure->slack_first_bit[s] + k] = QOG_BANNED;
    }
    QOG_MOVESET_NEW(set, b.place, b.claims.line_count);
    QOG_MOVESET_NEW(set, set->circles, b.claims.line_count);
    add_slots(&b, structure, info);
    set->constrained &= !b.claims.locked && b.ticket_count > 0 && b.ticket_count < INT32_MAX &&
                        b.option_count < INT32_MAX && b.slot_count < INT32_MAX;
    if (!set->constrained)
        return QOG_OK;
    QOG_MOVESET_NEW(set, set->slots, b.slot_count);
    QOG_MOVESET_NEW(set, set->dealt, b.slot_count);
    QOG_MOVESET_NEW(set, set->options, b.option_count);
    QOG_MOVESET_NEW(set, b.tickets, b.ticket_count);
    add_slots(&b, structure, info);
    set->sweep = b.ticket_count;
    set->board = (qog_board){.slot_count = (int32_t)b.slot_count,
                             .option_count = (int32_t)b.option_count,
                             .ticket_count = (int32_t)b.ticket_count,
                             .slots = set->slots,
                             .options = set->options,
                             .tickets = b.tickets};
    return QOG_OK;
}

void qog_moveset_free(qog_moveset *set) {
    qog_arena_free(&set->arena);
}
