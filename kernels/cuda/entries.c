/* The scatter path's fixed steps on the GPU: their scratch, their order and their answers. */
#include "device.h"

#include "fixed.h"

static qog_span span_of(qog_pairs pairs) {
    return (qog_span){pairs.keys, &pairs.values->whole, pairs.count};
}

static long double extreme_of(const qog_column *column, long long rank) {
    qog_value value = {.whole = rank < 0 ? rank ^ INT64_MAX : rank};
    return column->dtype == QOG_I64 ? (long double)rank : value.real;
}

void qog_cuda_survey(qog_scope *s, qog_column *column) {
    qog_lane *lane = qog_cuda_lane(s);
    qog_survey survey = {.low = column->count ? INT64_MAX : 0,
                         .high = column->count ? INT64_MIN : 0};
    qog_cuda_copy(s, lane->answers, &survey, sizeof survey);
    qog_cuda_need(s,
                  qog_fixed_survey(column->device, column->dtype, column->count,
                                   (qog_survey *)lane->answers, qog_cuda_working(s)),
                  "read a table");
    qog_cuda_copy(s, &survey, lane->answers, sizeof survey);
    column->nonzeros = (int64_t)survey.nonzeros;
    qog_column_bound(column, survey.wild ? -INFINITY : extreme_of(column, survey.low),
                     survey.wild ? INFINITY : extreme_of(column, survey.high), !survey.fractions);
}

int64_t qog_cuda_keep(qog_scope *s, qog_pairs to, qog_pairs from) {
    qog_lane *lane = qog_cuda_lane(s);
    size_t bytes = 0;
    qog_cuda_need(s,
                  qog_fixed_keep(NULL, &bytes, span_of(to), span_of(from), lane->answers,
                                 qog_cuda_working(s)),
                  "list entries");
    qog_buffer *room = qog_buffer_create(s, lane->backend, (int64_t)bytes);
    qog_cuda_need(s,
                  qog_fixed_keep(room->address, &bytes, span_of(to), span_of(from), lane->answers,
                                 qog_cuda_working(s)),
                  "list entries");
    int64_t kept = 0;
    qog_cuda_copy(s, &kept, lane->answers, sizeof kept);
    qog_buffer_free(room);
    return kept;
}

void qog_cuda_sort(qog_scope *s, qog_entries *entries, int first_bit, int end_bit) {
    if (entries->count < 2)
        return;
    qog_lane *lane = qog_cuda_lane(s);
    qog_entries spare = qog_entries_create(s, lane->backend, entries->count, entries->real);
    qog_span pairs = span_of(qog_entries_pairs(entries));
    qog_span other = span_of(qog_entries_pairs(&spare));
    size_t bytes = 0;
    bool in_spare = false;
    qog_cuda_need(s,
                  qog_fixed_sort(NULL, &bytes, pairs, other, first_bit, end_bit, &in_spare,
                                 qog_cuda_working(s)),
                  "sort entries");
    qog_buffer *room = qog_buffer_create(s, lane->backend, (int64_t)bytes);
    qog_cuda_need(s,
                  qog_fixed_sort(room->address, &bytes, pairs, other, first_bit, end_bit, &in_spare,
                                 qog_cuda_working(s)),
                  "sort entries");
    qog_buffer_free(room);
    qog_entries_free(in_spare ? entries : &spare);
    if (in_spare)
        *entries = spare;
}

int64_t qog_cuda_merge(qog_scope *s, qog_entries *entries) {
    int64_t overflow = -1;
    if (!entries->count)
        return overflow;
    qog_lane *lane = qog_cuda_lane(s);
    qog_entries sums = qog_entries_create(s, lane->backend, entries->count, entries->real);
    qog_cuda_copy(s, lane->answers + 1, &overflow, sizeof overflow);
    qog_cuda_need(s,
                  qog_fixed_add_runs(span_of(qog_entries_pairs(&sums)),
                                     span_of(qog_entries_pairs(entries)), entries->real,
                                     QOG_SUM_LIMIT, lane->answers + 1, qog_cuda_working(s)),
                  "add entries");
    entries->count = qog_cuda_keep(s, qog_entries_pairs(entries), qog_entries_pairs(&sums));
    qog_cuda_copy(s, &overflow, lane->answers + 1, sizeof overflow);
    qog_entries_free(&sums);
    return overflow;
}

void qog_cuda_transpose(qog_scope *s, qog_pairs to, qog_pairs from, int shift) {
    qog_cuda_need(s, qog_fixed_transpose(span_of(to), span_of(from), shift, qog_cuda_working(s)),
                  "sort entries");
}

void qog_cuda_place(qog_scope *s, qog_pairs pairs, bool real, const qog_target *target) {
    cudaStream_t stream = qog_cuda_writing(s, target->checks);
    qog_cuda_written(
        s, qog_fixed_place(span_of(pairs), real, target, qog_cuda_lane(s)->faults, stream));
}

void qog_cuda_weave(qog_scope *s, qog_pairs upper, qog_pairs lower, bool real,
                    const qog_sparse_target *target) {
    qog_buffer *starts =
        qog_buffer_create(s, s->job->backend, 2 * (target->rows + 1) * (int64_t)sizeof(int64_t));
    qog_cuda_written(s, qog_fixed_weave(span_of(upper), span_of(lower), real, target,
                                        starts->address, qog_cuda_writing(s, false)));
}

void qog_cuda_tiles(qog_scope *s, const qog_memory *memory, const qog_geometry *geometry,
                    const qog_tiles *tiles) {
    qog_cuda_need(
        s, qog_fixed_tiles(qog_cells_at(memory->address, geometry), *tiles, qog_cuda_working(s)),
        "read the view");
}
