add_library(qog_model STATIC
  absence.c algebra.c algebra_terms.c bind.c binders.c bits.c build.c check.c constraint.c describe.c elaborate.c evaluate.c functions.c
  gather.c lex.c loops.c lower.c model.c parse.c parse_expression.c penalty.c poly.c query.c reduce.c require.c
  rows.c scale.c script.c shard.c structure.c sums.c total.c tour.c weights.c)
target_include_directories(qog_model PUBLIC .)
target_link_libraries(qog_model PUBLIC qog_kernels)
