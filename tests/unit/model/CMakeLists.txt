add_library(qog_test_model STATIC harness.c)
target_link_libraries(qog_test_model PUBLIC qog_test_support qog_model)

foreach(name errors examples planning shortcuts)
  qog_test(model_${name} SOURCES test_${name}.c LIBRARIES qog_test_model qog_base)
endforeach()
