/* Runs the engine's tests, the simplest kernels first. */
#include "test_engine.h"

int main(void) {
    if (DEVICE >= 0 && !qog_test_has_gpu())
        return QOG_TEST_SKIPPED;
    int failures = test_rows();
    failures += test_enumeration();
    failures += test_swarm();
    return failures + test_sweeps() > 0;
}
