/* One thread's state for interpreting a program, a span of lanes at a time. */
#include "frame.h"

#include "sort.h"

/* With this many lanes, a loop keeps them and steps its index. With this many trips, one lane's
 * trips become the lanes. Shorter loops of many lanes are packed together. */
enum { MANY_LANES = 32, MANY_TRIPS = 64 };

typedef struct cell {
    qog_lanes lanes;
    qog_value only;  /* holds a uniform value */
    qog_value *room; /* holds the others; steps that are never alive together share one */
    qog_frame *body;
} cell;

struct qog_frame {
    const qog_program *program;
    const atomic_bool *cancelled;
    cell *cells;
    int *order; /* the steps to run */
    int count;
    qog_value *spread; /* room for a uniform output */
    const char *foretold;
    size_t fetched, foretold_bytes;
};

static void set_order(qog_frame *frame) {
    const qog_program *program = frame->program;
    for (int k = 0; k < (int)program->steps.count; k++)
        if (program->steps.items[k].op != QOG_OP_INDEX &&
            !qog_step_is_known(&program->steps.items[k]))
            frame->order[frame->count++] = k;
}

/* The turn at which each step is last read, or -1 if its room is never free again. */
static void find_last_reads(const qog_frame *frame, const bool *kept, int *last) {
    const qog_program *program = frame->program;
    for (int turn = 0; turn < frame->count; turn++) {
        const qog_step *step = &program->steps.items[frame->order[turn]];
        for (int k = 0; k < step->count; k++)
            last[step->args[k]] = turn;
    }
    for (size_t k = 0; kept && k < program->steps.count; k++)
        last[k] = kept[k] ? -1 : last[k];
    for (size_t k = 0; k < program->inputs.count; k++)
        last[program->inputs.items[k]] = -1;
    for (int k = 0; k < program->output_count; k++)
        last[program->outputs[k]] = -1;
}

static bool share_rooms(qog_frame *frame, qog_arena *arena, int span, const bool *kept) {
    const qog_program *program = frame->program;
    int *last = qog_arena_allocate(arena, program->steps.count, sizeof *last);
    qog_value **vacant = qog_arena_allocate(arena, program->steps.count, sizeof *vacant);
    if (!last || !vacant)
        return false;
    find_last_reads(frame, kept, last);
    for (int turn = 0, vacancies = 0; turn < frame->count; turn++) {
        const qog_step *step = &program->steps.items[frame->order[turn]];
        cell *own = &frame->cells[frame->order[turn]];
        own->room = vacancies ? vacant[--vacancies] : qog_lanes_allocate(arena, span);
        own->body = step->body
                        ? qog_frame_create(arena, step->body, QOG_SPAN, NULL, frame->cancelled)
                        : NULL;
        if (!own->room || (step->body && !own->body))
            return false;
        for (int k = 0; k < step->count; k++) {
            if (last[step->args[k]] == turn && frame->cells[step->args[k]].room) {
                vacant[vacancies++] = frame->cells[step->args[k]].room;
                last[step->args[k]] = -1;
            }
        }
    }
    return true;
}

qog_frame *qog_frame_create(qog_arena *arena, const qog_program *program, int span,
                            const bool *kept, const atomic_bool *cancelled) {
    qog_frame *frame = qog_arena_allocate(arena, 1, sizeof *frame);
    if (!frame)
        return NULL;
    frame->program = program;
    frame->cancelled = cancelled;
    frame->cells = qog_arena_allocate(arena, program->steps.count, sizeof *frame->cells);
    frame->order = qog_arena_allocate(arena, program->steps.count, sizeof *frame->order);
    frame->spread = qog_lanes_allocate(arena, span);
    if (!frame->cells || !frame->order || !frame->spread)
        return NULL;
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        frame->cells[k].lanes = (qog_lanes){&step->value, true};
        frame->cells[k].room = step->op == QOG_OP_INDEX ? qog_lanes_allocate(arena, span) : NULL;
        if (step->op == QOG_OP_INDEX && !frame->cells[k].room)
            return NULL;
    }
    set_order(frame);
    return share_rooms(frame, arena, span, kept) ? frame : NULL;
}

static cell *input_of(qog_frame *frame, int input) {
    return &frame->cells[frame->program->inputs.items[input]];
}

bool qog_frame_needs(const qog_frame *frame, int input) {
    return frame->cells[frame->program->inputs.items[input]].room != NULL;
}

void qog_frame_give(qog_frame *frame, int input, qog_lanes lanes) {
    input_of(frame, input)->lanes = lanes;
}

qog_value *qog_frame_room(qog_frame *frame, int input) {
    cell *own = input_of(frame, input);
    own->lanes = (qog_lanes){own->room, false};
    return own->room;
}

void qog_frame_count(qog_frame *frame, int input, int64_t first, int count) {
    qog_value *room = qog_frame_room(frame, input);
    for (int k = 0; k < count; k++)
        room[k].whole = first + k;
}

qog_value qog_frame_read(const qog_frame *frame, int step, int lane) {
    qog_lanes lanes = frame->cells[step].lanes;
    return lanes.values[lanes.uniform ? 0 : lane];
}

const qog_value *qog_frame_spread(qog_frame *frame, int step, int count) {
    qog_lanes lanes = frame->cells[step].lanes;
    qog_value only = lanes.values[0];
    for (int k = 0; k < count && lanes.uniform; k++)
        frame->spread[k] = only;
    return lanes.uniform ? frame->spread : lanes.values;
}

const qog_value *qog_frame_output(qog_frame *frame, int output, int count) {
    return qog_frame_spread(frame, frame->program->outputs[output], count);
}

/* A loop step while it runs. Whichever way it goes, each lane adds its trips in order. */
typedef struct loop {
    const qog_frame *outer;
    const qog_step *step;
    qog_frame *body;
    qog_value *totals;
    int owners[QOG_SPAN]; /* the lane of each trip that is waiting */
    int waiting;
} loop;

static qog_lanes loop_arg(const loop *l, int k) {
    return l->outer->cells[l->step->args[k]].lanes;
}

/* `each` is a `for` over k, which may say that its turns are independent. */
#define ACCUMULATE(each, field, total)                                                         \
    if (op == QOG_OP_LOOP_ADD) {                                                               \
        each(total).field += values[k].field;                                                  \
    } else if (op == QOG_OP_LOOP_MIN) {                                                        \
        each(total).field = values[k].field < (total).field ? values[k].field : (total).field; \
    } else {                                                                                   \
        each(total).field = values[k].field > (total).field ? values[k].field : (total).field; \
    }

#define IN_TURN for (int k = 0; k < count; k++)
#define AT_ONCE _Pragma("omp simd") IN_TURN

#define RUN_BODY(l, each, total)                                                  \
    do {                                                                          \
        if (!qog_frame_run((l)->body, count))                                     \
            return;                                                               \
        const qog_value *restrict values = qog_frame_output((l)->body, 0, count); \
        qog_op op = (l)->step->op;                                                \
        if ((l)->step->real) {                                                    \
            ACCUMULATE(each, real, total)                                         \
        } else {                                                                  \
            ACCUMULATE(each, whole, total)                                        \
        }                                                                         \
    } while (0)

QOG_VECTORISED static void step_index(loop *l, int64_t first, int64_t last, int count) {
    qog_value *totals = l->totals;
    for (int k = 2; k < l->step->count; k++)
        input_of(l->body, k - 1)->lanes = loop_arg(l, k);
    cell *index = input_of(l->body, 0);
    index->lanes = (qog_lanes){&index->only, true};
    for (int64_t trip = first; trip <= last; trip++) {
        index->only.whole = trip;
        RUN_BODY(l, AT_ONCE, totals[k]); /* NOLINT(bugprone-branch-clone) */
    }
}

static void run_waiting(loop *l) {
    int count = l->waiting;
    cell *index = input_of(l->body, 0);
    index->lanes = (qog_lanes){index->room, false};
    for (int arg = 2; arg < l->step->count; arg++) {
        cell *input = input_of(l->body, arg - 1);
        qog_lanes source = loop_arg(l, arg);
        for (int k = 0; k < count && !source.uniform; k++)
            input->room[k] = source.values[l->owners[k]];
        input->lanes = source.uniform ? source : (qog_lanes){input->room, false};
    }
    l->waiting = 0;
    if (count)
        RUN_BODY(l, IN_TURN, l->totals[l->owners[k]]);
}

QOG_VECTORISED static void run_alone(loop *l, int lane, int64_t first, int64_t last) {
    for (int k = 2; k < l->step->count; k++) {
        qog_lanes source = loop_arg(l, k);
        input_of(l->body, k - 1)->lanes =
            (qog_lanes){source.values + (source.uniform ? 0 : lane), true};
    }
    qog_value total = l->totals[lane];
    for (; first <= last; first += QOG_SPAN) {
        int count = (int)qog_least(QOG_SPAN, last - first + 1);
        qog_frame_count(l->body, 0, first, count);
        RUN_BODY(l, IN_TURN, total);
    }
    l->totals[lane] = total;
}

static qog_value identity(const qog_step *step) {
    int sign = step->op == QOG_OP_LOOP_MIN ? 1 : -1;
    if (step->op == QOG_OP_LOOP_ADD)
        return (qog_value){0};
    return step->real ? (qog_value){.real = sign * (double)INFINITY}
                      : (qog_value){.whole = sign * INT64_MAX};
}

static void run_loop(const qog_frame *frame, const qog_step *step, qog_frame *body, int count,
                     qog_value *totals) {
    loop l;
    l.outer = frame, l.step = step, l.body = body, l.totals = totals, l.waiting = 0;
    qog_lanes firsts = loop_arg(&l, 0), lasts = loop_arg(&l, 1);
    for (int lane = 0; lane < count; lane++)
        totals[lane] = identity(step);
    if (firsts.uniform && lasts.uniform && count >= MANY_LANES) {
        step_index(&l, firsts.values->whole, lasts.values->whole, count);
        return;
    }
    for (int lane = 0; lane < count; lane++) {
        int64_t first = firsts.values[firsts.uniform ? 0 : lane].whole;
        int64_t last = lasts.values[lasts.uniform ? 0 : lane].whole;
        if (first > last)
            continue;
        if (last - first >= MANY_TRIPS || l.waiting + (last - first) >= QOG_SPAN)
            run_waiting(&l);
        if (last - first >= MANY_TRIPS) {
            run_alone(&l, lane, first, last);
            continue;
        }
        for (qog_value *trips = input_of(body, 0)->room; first <= last; first++) {
            l.owners[l.waiting] = lane;
            trips[l.waiting++].whole = first;
        }
    }
    run_waiting(&l);
}

static bool is_cancelled(const qog_frame *frame) {
    return frame->cancelled && atomic_load_explicit(frame->cancelled, memory_order_relaxed);
}

void qog_frame_foretell(qog_frame *frame, const void *address, size_t bytes) {
    frame->foretold = address;
    frame->foretold_bytes = bytes;
    frame->fetched = 0;
}

/* A core can wait for only so many lines at once, and these arrive while a step runs. */
static void fetch_some(qog_frame *frame) {
    enum { LINE_BYTES = 64, LINES = 24 };
    size_t done = frame->fetched;
    for (int k = 0; k < LINES && done < frame->foretold_bytes; k++, done += LINE_BYTES)
        __builtin_prefetch(frame->foretold + done, 1);
    frame->fetched = done;
}

/* The total of a loop that was cut short is out of its bounds, so no step may read it. */
bool qog_frame_run(qog_frame *frame, int count) {
    for (int turn = 0; turn < frame->count; turn++) {
        const qog_step *step = &frame->program->steps.items[frame->order[turn]];
        cell *own = &frame->cells[frame->order[turn]];
        fetch_some(frame);
        const qog_lanes *args[3];
        bool uniform = true;
        for (int k = 0; k < step->count; k++) {
            const qog_lanes *arg = &frame->cells[step->args[k]].lanes;
            uniform &= arg->uniform;
            args[k < 3 ? k : 0] = arg;
        }
        qog_value *out = uniform ? &own->only : own->room;
        own->lanes = (qog_lanes){out, uniform};
        if (step->body)
            run_loop(frame, step, own->body, uniform ? 1 : count, out);
        else
            qog_lanes_apply(step, args, uniform ? 1 : count, out);
        if (step->body && is_cancelled(frame))
            return false;
    }
    return !is_cancelled(frame);
}
