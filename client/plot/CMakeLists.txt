pkg_check_modules(LIBPNG REQUIRED IMPORTED_TARGET GLOBAL libpng>=1.6.22)

add_library(qog_plot OBJECT canvas.c font.c margins.c matrix.c palette.c plot.c route.c)
target_include_directories(qog_plot PRIVATE ..)
target_link_libraries(qog_plot PRIVATE qog_common PkgConfig::LIBPNG)
target_link_libraries(qog PRIVATE qog_plot PkgConfig::LIBPNG)
