/* Running a program over a range of slots, on the CPU's threads. */
#include "cpu.h"

#include "cuda/compiler.h"
#include "emit.h"
#include "frame.h"

static qog_frame **create_frames(qog_scope *s, qog_arena *arena, const qog_program *program,
                                 int span, int threads) {
    qog_frame **frames = qog_arena_allocate(arena, (size_t)threads, sizeof *frames);
    for (int k = 0; frames && k < threads; k++) {
        frames[k] = qog_frame_create(arena, program, span, NULL, s->job->cancelled);
        frames = frames[k] ? frames : NULL;
    }
    if (!frames) {
        qog_arena_free(arena);
        qog_scope_leave(s, QOG_NO_MEMORY());
    }
    return frames;
}

void qog_cpu_fill(qog_scope *s, const qog_program *program, int64_t first, int64_t count,
                  void *const *outputs) {
    if (s->job->backend->debug & QOG_DEBUG_COMPILE)
        qog_compiler_try(s, qog_emit_fill(s, &qog_cuda_dialect, program).source);
    int threads = (int)qog_least(qog_cpu_threads(s, program->work * (double)count), count);
    int span = (int)qog_least(QOG_SPAN, (count + threads - 1) / threads);
    qog_arena arena = {0};
    qog_frame **frames = create_frames(s, &arena, program, span, threads);
#pragma omp parallel for if (threads > 1)
    for (int part = 0; part < threads; part++) {
        qog_frame *frame = frames[part];
        for (int64_t done = (int64_t)part * span; done < count; done += (int64_t)threads * span) {
            int lanes = (int)qog_least(span, count - done);
            qog_frame_count(frame, 0, first + done, lanes);
            if (!qog_frame_run(frame, lanes))
                break;
            for (int k = 0; k < program->output_count; k++)
                memcpy((qog_value *)outputs[k] + done, qog_frame_output(frame, k, lanes),
                       (size_t)lanes * sizeof(qog_value));
        }
    }
    qog_arena_free(&arena);
    qog_scope_poll(s);
}
