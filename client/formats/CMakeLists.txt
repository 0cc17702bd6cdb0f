find_package(ZLIB REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
# The archive, where there is one, leaves libqog a library less to find.
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

add_library(
  qog_formats OBJECT
  # Text in: bytes, lines, fields, numbers.
  infile.c recoder.c scanner.c sniff.c fields.c numerals.c decimal.c span.c
  # Tables.
  numbers.c entries.c names.c unicode.c layout.c sheet.c context.c table.c grid.c keyed.c
  diagonal.c edges.c words.c
  # Text out.
  output.c matrix.c triangle.c labels.c
  # One file for each format.
  compact.c conf.c costs.c dimacs.c gset.c npy.c qaplib.c qbsolv.c qog.c whole.c allocation.c
  biqmac.c cnf.c mknap.c mqlib.c orlib.c port.c tsplib.c distances.c instances.c pairs.c
  bqm.c bqpjson.c coo.c mtx.c quadratic.c binary.c
  lp.c lp_lex.c lp_parse.c lp_recipe.c lp_outline.c lp_write.c term_stream.c
  # The public calls.
  format.c input.c export.c samples.c points.c columns.c solutions.c tour.c listener.c)
qog_embed(qog_formats qog_allocation_source allocation.qog)
target_link_libraries(qog_formats PRIVATE qog_common qog_proto qog_recipe_private ZLIB::ZLIB
                                          PkgConfig::JANSSON)
target_link_libraries(qog PRIVATE qog_formats ZLIB::ZLIB PkgConfig::JANSSON)
target_include_directories(qog_formats SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(qog PRIVATE ${UTF8PROC_LIBRARY})
