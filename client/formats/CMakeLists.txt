find_package(ZLIB REQUIRED)

add_library(
  qog_formats OBJECT
  # Text in: bytes, lines, fields, numbers.
  infile.c recoder.c scanner.c sniff.c fields.c decimal.c span.c
  # Tables.
  numbers.c names.c layout.c sheet.c context.c table.c grid.c keyed.c
  # Text out.
  output.c triangle.c
  # One file for each format.
  compact.c conf.c costs.c dimacs.c gset.c npy.c qaplib.c qbsolv.c qog.c whole.c allocation.c
  biqmac.c cnf.c mknap.c mqlib.c orlib.c port.c tsplib.c distances.c instances.c pairs.c
  # The public calls.
  format.c input.c export.c samples.c solutions.c listener.c)
qog_embed(qog_formats qog_allocation_source allocation.qog)
target_link_libraries(qog_formats PRIVATE qog_common qog_recipe_private ZLIB::ZLIB)
target_link_libraries(qog PRIVATE qog_formats ZLIB::ZLIB)
