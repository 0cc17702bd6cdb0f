/* The OpenCL kernel of a program: for a range of slots, or for a region of cells. The emitter's
 * text comes before it. A struct cannot bring buffers in, so each argument is a parameter. */
#define VALUE_PARAMETER(type, name) type name,
#define COLUMN_PARAMETER(type, name) global const type *restrict name,
#define PARAMETERS QOG_ARGUMENTS(VALUE_PARAMETER, COLUMN_PARAMETER)
#define FIELD(type, name) name,

#ifdef OUTPUTS

/* The outputs' arrays lie one after another in the slab. */
kernel void qog_kernel(PARAMETERS global int64_t *restrict slab, int64_t first, int64_t count) {
    const qog_arguments a = {QOG_ARGUMENTS(FIELD, FIELD)};
    global void *arrays[OUTPUTS];
#pragma unroll
    for (int k = 0; k < OUTPUTS; k++)
        arrays[k] = slab + k * count;
    int64_t slot = get_global_id(0);
    if (slot < count)
        fill_slot(&a, first + slot, arrays, slot);
}

#else

/* `found` has the checks that failed, then the first such cell. That is given by its place in the
 * slab and not by its key, since only atomics on 32 bits are everywhere. */
kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
qog_kernel(PARAMETERS qog_region region, global stored_value *restrict slab, int64_t stride,
           int64_t origin, int shift, global const int64_t *restrict patched, int64_t patched_count,
           int period, unsigned groups, global unsigned *found) {
    local row_entry rows[ROWS];
    local row_span spans[ROWS];
    const qog_arguments a = {QOG_ARGUMENTS(FIELD, FIELD)};
    const qog_target target = {.stride = stride,
                               .origin = origin,
                               .shift = shift,
                               .patched = patched,
                               .patched_count = patched_count};
    qog_faults faults = write_block(&a, &region, &target, slab, period, groups, rows, spans);
    if (!CHECKS || !faults.types)
        return;
    int64_t row = faults.key >> shift;
    unsigned place = qog_target_row(&target, row) + faults.key - (row << shift);
    /* A plain read first spares most threads the atomics. */
    if (faults.types & ~found[0])
        atomic_or(&found[0], faults.types);
    if (place < found[1])
        atomic_min(&found[1], place);
}

#endif
