qog_test(kernels_numbers SOURCES test_numbers.c LIBRARIES qog_test_support qog_kernels qog_base)
qog_test(kernels_caches SOURCES test_caches.c LIBRARIES qog_test_support qog_kernels qog_base)
