find_package(ZLIB REQUIRED)

add_library(qog_test_formats STATIC reading.c)
target_include_directories(qog_test_formats PUBLIC .)
target_link_libraries(qog_test_formats PUBLIC qog qog_common qog_recipe_private qog_test_support)

foreach(part exchange lp libraries points readers tables samples)
  qog_test(formats_${part} SOURCES test_${part}.c LIBRARIES qog_test_formats)
endforeach()
qog_test(formats_text SOURCES test_text.c LIBRARIES qog_test_formats ZLIB::ZLIB)

# These two test parts that libqog does not export.
set(formats ${PROJECT_SOURCE_DIR}/client/formats)
qog_test(formats_decimal SOURCES test_decimal.c ${formats}/decimal.c ${formats}/span.c
         LIBRARIES qog_test_formats)
qog_test(formats_output
         SOURCES test_output.c ${formats}/output.c ${formats}/infile.c ${formats}/listener.c
                 ${formats}/span.c
         LIBRARIES qog_test_formats ZLIB::ZLIB)
target_include_directories(test_formats_decimal PRIVATE ${formats})
target_include_directories(test_formats_output PRIVATE ${formats})
