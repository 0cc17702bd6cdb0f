/* One oscillator of a swarm. Host and device code share this arithmetic, which rounds alike. */
#ifndef QOG_SOLVERS_OSCILLATOR_H
#define QOG_SOLVERS_OSCILLATOR_H

#include "metropolis.h"
#include "swarm.h"

#include <math.h>

typedef struct qog_oscillator {
    float x, y, p;
} qog_oscillator;

QOG_INLINE qog_oscillator qog_oscillator_start(const uint8_t *state, uint32_t key, int64_t bit,
                                               int64_t replica) {
    uint32_t word = qog_word_draw(key, (uint32_t)bit, (uint32_t)replica);
    float x = (float)(int16_t)word * (0.1F / 32768),
          y = (float)(int16_t)(word >> 16) * (0.1F / 32768);
    qog_oscillator cold = {x, y, 1};
    qog_oscillator warm = {state && state[bit] ? x + 0.5F : x - 0.5F, y, 0.6F};
    return state ? warm : cold;
}

/* A step of the symplectic Euler method. A wall stops an oscillator dead. */
QOG_INLINE qog_oscillator qog_oscillator_step(qog_oscillator last, qog_gait gait, qog_drive drive,
                                              double product, float share) {
    float pull = (float)(drive.gain * product + drive.bias);
    float p = last.p - (1 - gait.chaos * last.x * last.x) * last.p * share;
    float y = last.y - gait.step * (p * last.x + gait.strength * pull);
    float x = last.x + gait.step * y;
    bool hit = fabsf(x) > 1;
    qog_oscillator next = {hit ? copysignf(1, x) : x, hit ? 0 : y, p};
    return next;
}

QOG_INLINE int qog_oscillator_signal(float x, qog_gait gait, int levels) {
    float sign = copysignf(1, x);
    return (int)((gait.discrete == 0 ? x : sign) * (float)levels + 0.5F * sign);
}

#endif
