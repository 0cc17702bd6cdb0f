/* Runs the engines' tests on the first GPU. */
#include "target.h"

const qog_test_target qog_test_on = {&qog_cuda_engine, &qog_cuda_tabu, 0};
