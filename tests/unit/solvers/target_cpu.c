/* Runs the engines' tests on the CPU. */
#include "target.h"

const qog_test_target qog_test_on = {&qog_cpu_engine, &qog_cpu_tabu, -1};
