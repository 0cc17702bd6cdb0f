/* How the CUDA examples end on a failure. */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <qog/qog.h>

inline void fail(qog_status status, const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(status);
}

inline void check(qog_status status) {
    if (status != QOG_OK)
        fail(status, qog_error_message());
}

inline void check(cudaError_t error) {
    if (error != cudaSuccess)
        fail(QOG_FAILED, cudaGetErrorString(error));
}
