/* Printing a program as the source of a GPU kernel. */
#include "emit.h"

#include "text.h"

#include <ctype.h>
#include <inttypes.h>

extern const char qog_text_numeric[], qog_text_maths[], qog_text_target[], qog_text_cells[],
    qog_text_cuda_prelude[], qog_text_cuda_kernels[];

enum { FEW_KEYS = 4 };

/* A kernel's parameters may take 4 kB. */
const qog_dialect qog_cuda_dialect = {qog_text_cuda_prelude, qog_text_cuda_kernels, 460};

static const char *const stored_types[] = {"double",  "float",   "uint16_t", "int64_t",
                                           "int32_t", "int16_t", "int8_t"};

#define BOTH_FORMULAS(name, whole, real) [QOG_OP_##name] = {#whole, #real},
#define ONE_FORMULA(name, formula) [QOG_OP_##name] = {#formula, #formula},

/* clang-format off */
static const char *const formulas[][2] = {
    QOG_ARITHMETIC_OPS(BOTH_FORMULAS)
    QOG_COMPARISON_OPS(ONE_FORMULA)
    QOG_WHOLE_OPS(ONE_FORMULA)
    QOG_REAL_OPS(ONE_FORMULA)
    ONE_FORMULA(SELECT, x ? y : z)
    ONE_FORMULA(TO_WHOLE, x)
    ONE_FORMULA(TO_REAL, x)
};
/* clang-format on */

typedef struct emitter {
    qog_scope *scope;
    const qog_dialect *dialect;
    qog_emitted emitted;
    qog_text *fields, *code;
    qog_map columns;          /* to the name of each one's argument */
    const qog_program *cells; /* the program that `guesses` are about */
    qog_guesses guesses;
    int variables;
    bool uses_maths;
} emitter;

static void free_text(void *text) {
    qog_text_free(text);
}

static qog_text *new_text(qog_scope *s) {
    qog_text *text = QOG_NEW(s, qog_text, 1);
    qog_scope_defer(s, free_text, text);
    qog_text_append(text, "", 0);
    return text;
}

static const char *type_of(const qog_step *step) {
    return step->real ? "double" : qog_step_is_short(step) ? "int32_t" : "int64_t";
}

/* Past this, values are compiled in, and the remaining arguments are kept for columns. */
static bool takes_values(const emitter *e) {
    return e->emitted.arguments.count < e->dialect->most_arguments * 2 / 3;
}

static const char *add_argument(emitter *e, const char *type, qog_argument argument) {
    size_t number = e->emitted.arguments.count;
    if (number == e->dialect->most_arguments)
        QOG_RAISE(e->scope, QOG_LIMIT,
                  "one kernel of the model reads too many tables; merge some of them");
    qog_text_print(e->fields, " %s(%s, a%zu)", argument.column ? "COLUMN" : "VALUE", type, number);
    QOG_PUSH(e->scope, &e->emitted.arguments, argument);
    return qog_scope_print(e->scope, "a->a%zu", number);
}

static const char *name_column(emitter *e, qog_column *column) {
    const char *name = qog_map_get(&e->columns, column);
    if (!name) {
        name = add_argument(e, stored_types[column->dtype], (qog_argument){.column = column});
        qog_map_put(e->scope, &e->columns, column, name);
    }
    return name;
}

static const char *name_known(emitter *e, const qog_step *step) {
    qog_scope *s = e->scope;
    if (step->op == QOG_OP_PARAMETER && takes_values(e)) {
        const char *field = add_argument(e, step->real ? "double" : "int64_t",
                                         (qog_argument){.value = step->value});
        return qog_scope_print(s, "(%s)%s", type_of(step), field);
    }
    if (step->real) /* by its bits, which no locale and no NaN can upset */
        return qog_scope_print(s, "QOG_REAL(0x%" PRIx64 "UL)", (uint64_t)step->value.whole);
    return qog_scope_print(s, "(%s)(%" PRId64 "L)", type_of(step), step->value.whole);
}

/* The name in the source of each step. */
static const char **name_steps(emitter *e, const qog_program *program) {
    const char **names = QOG_NEW(e->scope, const char *, program->steps.count);
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        names[k] = qog_step_is_known(step) ? name_known(e, step)
                                           : qog_scope_print(e->scope, "v%d", e->variables++);
    }
    return names;
}

static const char *formula_of(const qog_program *program, const qog_step *step) {
    bool divides = step->op == QOG_OP_FLOOR_DIVIDE || step->op == QOG_OP_MODULO;
    if (!divides || step->on_reals || step->expr->args[0]->low < 0 || step->expr->args[1]->low <= 0)
        return formulas[step->op][step->on_reals];
    if (qog_step_is_short(qog_step_arg(program, step, 0)) &&
        qog_step_is_short(qog_step_arg(program, step, 1)))
        return step->op == QOG_OP_MODULO ? "(unsigned)x % (unsigned)y"
                                         : "(unsigned)x / (unsigned)y";
    return step->op == QOG_OP_MODULO ? "(uint64_t)x % (uint64_t)y" : "(uint64_t)x / (uint64_t)y";
}

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static void print_formula(emitter *e, const qog_program *program, const qog_step *step,
                          const char **names) {
    const char *formula = formula_of(program, step);
    bool widens = !step->real && !step->on_reals && !qog_step_is_short(step);
    e->uses_maths |= step->on_reals && (step->op > QOG_OP_SQRT ? qog_op_is_real(step->op)
                                                               : step->op == QOG_OP_POWER ||
                                                                     step->op == QOG_OP_MODULO);
    for (const char *c = formula; *c; c++) {
        bool operand =
            *c >= 'x' && *c <= 'z' && !is_word(c[1]) && (c == formula || !is_word(c[-1]));
        if (operand)
            qog_text_print(e->code, "%s%s", widens ? "(int64_t)" : "", names[step->args[*c - 'x']]);
        else
            qog_text_append(e->code, c, 1);
    }
}

static void print_steps(emitter *e, const qog_program *program, const char **names, int only);

static void print_loop(emitter *e, const qog_program *program, const qog_step *step,
                       const char *total, const char **outer) {
    const qog_program *body = step->body;
    const char **names = name_steps(e, body);
    for (int k = 2; k < step->count; k++)
        names[body->inputs.items[k - 1]] = outer[step->args[k]];
    const char *index = names[body->inputs.items[0]];
    const char *largest = step->real                ? "INFINITY"
                          : qog_step_is_short(step) ? "2147483647"
                                                    : "9223372036854775807L";
    bool is_short = qog_step_is_short(qog_step_arg(program, step, 0)) &&
                    qog_step_is_short(qog_step_arg(program, step, 1));
    qog_text_print(e->code, "    %s %s = %s%s;\n", type_of(step), total,
                   step->op == QOG_OP_LOOP_MAX ? "-" : "",
                   step->op == QOG_OP_LOOP_ADD ? "0" : largest);
    qog_text_print(e->code, "    for (%s %s_ = %s; %s_ <= %s; %s_++) {\n    const %s %s = %s_;\n",
                   is_short ? "int32_t" : "int64_t", index, outer[step->args[0]], index,
                   outer[step->args[1]], index, type_of(&body->steps.items[body->inputs.items[0]]),
                   index, index);
    print_steps(e, body, names, -1);
    const char *value = names[body->outputs[0]];
    if (step->op == QOG_OP_LOOP_ADD)
        qog_text_print(e->code, "    %s += %s;\n    }\n", total, value);
    else
        qog_text_print(e->code, "    if (%s %c %s) %s = %s;\n    }\n", value,
                       step->op == QOG_OP_LOOP_MIN ? '<' : '>', total, total, value);
}

/* A few keys, such as a model's fixed elements, are arguments, so that no thread waits for them. */
static void print_search(emitter *e, qog_column *column, const char *key) {
    if (!column->host || column->count > FEW_KEYS || !takes_values(e)) {
        const char *keys = name_column(e, column);
        const char *count =
            add_argument(e, "int64_t", (qog_argument){.value.whole = column->count});
        qog_text_print(e->code, "qog_search(%s, %s, %s)", keys, count, key);
        return;
    }
    qog_text_print(e->code, "0");
    for (int64_t k = 0; k < column->count; k++) {
        qog_argument known = {.value = qog_column_read(column, k)};
        qog_text_print(e->code, " + (%s < %s)", add_argument(e, "int64_t", known), key);
    }
}

static void print_step(emitter *e, const qog_program *program, const qog_step *step,
                       const char *name, const char **names) {
    if (step->body) {
        print_loop(e, program, step, name, names);
        return;
    }
    qog_text_print(e->code, "    const %s %s = (%s)(", type_of(step), name, type_of(step));
    for (size_t k = 0; k < e->guesses.count; k++)
        if (e->guesses.items[k].step == step - program->steps.items && program == e->cells)
            qog_text_print(e->code, "guessed ? %d : ", e->guesses.items[k].outcome);
    qog_column *column = step->expr->column;
    if (step->op == QOG_OP_LOAD) {
        qog_text_print(e->code, "%s(QOG_LOAD(%s + %s%s))",
                       column->dtype == QOG_F16 ? "qog_half_to_double" : "", name_column(e, column),
                       qog_step_is_short(qog_step_arg(program, step, 0)) ? "(unsigned)" : "",
                       names[step->args[0]]);
    } else if (step->op == QOG_OP_SEARCH) {
        print_search(e, column, names[step->args[0]]);
    } else {
        print_formula(e, program, step, names);
    }
    qog_text_print(e->code, ");\n");
}

/* A step that depends on neither input goes with the row's. */
static int part_of(const qog_step *step) {
    return step->uses ? (int)step->uses : QOG_ROW;
}

/* A step of the column may need one that depends on nothing, so both parts compute those. */
static void print_steps(emitter *e, const qog_program *program, const char **names, int only) {
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        bool wanted = only < 0 || part_of(step) == only || (only == QOG_COLUMN && !step->uses);
        if (wanted && step->op != QOG_OP_INDEX && !qog_step_is_known(step))
            print_step(e, program, step, names[k], names);
    }
}

static emitter start(qog_scope *s, const qog_dialect *dialect) {
    return (emitter){.scope = s, .dialect = dialect, .fields = new_text(s), .code = new_text(s)};
}

static qog_emitted finish(emitter *e, const char *body) {
    qog_text *source = new_text(e->scope);
    if (!e->emitted.arguments.count)
        add_argument(e, "int64_t", (qog_argument){0});
    qog_text_print(source,
                   "%senum { QOG_F64, QOG_F32, QOG_F16, QOG_I64, QOG_I32, QOG_I16, QOG_I8 };\n",
                   e->dialect->prelude);
    qog_text_append(source, qog_text_numeric, strlen(qog_text_numeric));
    qog_text_append(source, qog_text_maths, e->uses_maths ? strlen(qog_text_maths) : 0);
    qog_text_append(source, qog_text_target, strlen(qog_text_target));
    if (e->fields->failed || e->code->failed)
        qog_scope_leave(e->scope, QOG_NO_MEMORY());
    qog_text_print(
        source,
        "#define QOG_ARGUMENTS(VALUE, COLUMN)%s\n"
        "#define VALUE_FIELD(type, name) type name;\n"
        "#define COLUMN_FIELD(type, name) QOG_GLOBAL const type *name;\n"
        "typedef struct {\n    QOG_ARGUMENTS(VALUE_FIELD, COLUMN_FIELD)\n} qog_arguments;\n",
        e->fields->bytes);
    qog_text_append(source, e->code->bytes, e->code->length);
    qog_text_append(source, body, strlen(body));
    qog_text_append(source, e->dialect->kernels, strlen(e->dialect->kernels));
    if (source->failed)
        qog_scope_leave(e->scope, QOG_NO_MEMORY());
    e->emitted.source = source->bytes;
    return e->emitted;
}

qog_emitted qog_emit_fill(qog_scope *s, const qog_dialect *dialect, const qog_program *program) {
    emitter e = start(s, dialect);
    const char **names = name_steps(&e, program);
    int slot = program->inputs.items[0];
    qog_text_print(e.code,
                   "#define OUTPUTS %d\nQOG_INLINE void fill_slot(const qog_arguments *a, %s %s, "
                   "QOG_GLOBAL void *const *out, int64_t k) {\n",
                   QOG_MOST_OUTPUTS, type_of(&program->steps.items[slot]), names[slot]);
    print_steps(&e, program, names, -1);
    for (int k = 0; k < program->output_count; k++)
        qog_text_print(e.code, "    ((QOG_GLOBAL %s *)out[%d])[k] = %s;\n",
                       qog_program_output(program, k)->real ? "double" : "int64_t", k,
                       names[program->outputs[k]]);
    qog_text_print(e.code, "}\n");
    return finish(&e, "");
}

/* Which steps the cell's own steps read. */
static bool *find_features(qog_scope *s, const qog_program *program) {
    bool *read = QOG_NEW(s, bool, program->steps.count);
    read[program->outputs[0]] = true;
    for (size_t k = 0; k < program->steps.count; k++)
        for (int arg = 0;
             program->steps.items[k].uses == QOG_CELL && arg < program->steps.items[k].count; arg++)
            read[program->steps.items[k].args[arg]] = true;
    for (size_t k = 0; k < program->steps.count; k++)
        read[k] &= !qog_step_is_known(&program->steps.items[k]);
    return read;
}

/* Declares the features of one part: as fields, or as copies of the fields of `source`. */
static int print_features(emitter *e, const qog_program *program, const char **names,
                          const bool *features, int part, const char *source) {
    int words = 0;
    for (size_t k = 0; k < program->steps.count; k++) {
        const qog_step *step = &program->steps.items[k];
        if (!features[k] || part_of(step) != part)
            continue;
        if (source)
            qog_text_print(e->code, "    const %s %s = %s->%s;\n", type_of(step), names[k], source,
                           names[k]);
        else
            qog_text_print(e->code, "    %s %s;\n", type_of(step), names[k]);
        words += qog_step_is_short(step) ? 1 : 2;
    }
    return words;
}

/* Prints the struct of what a cell needs from its row or its column, and the function that fills
 * it. Returns its size in registers. */
static int print_part(emitter *e, const qog_program *program, const char **names,
                      const bool *features, int part) {
    const char *noun = part == QOG_ROW ? "row" : "column";
    qog_text_print(e->code, "typedef struct {\n");
    int words = print_features(e, program, names, features, part, NULL);
    qog_text_print(e->code,
                   "%s} %s_part;\nQOG_INLINE void compute_%s(const qog_arguments *a, int32_t %s, "
                   "%s%s_part *part) {\n",
                   words ? "" : "    int32_t nothing;\n", noun, noun,
                   names[program->inputs.items[part - 1]], part == QOG_ROW ? "QOG_LOCAL " : "",
                   noun);
    print_steps(e, program, names, part);
    for (size_t k = 0; k < program->steps.count; k++)
        if (features[k] && part_of(&program->steps.items[k]) == part)
            qog_text_print(e->code, "    part->%s = %s;\n", names[k], names[k]);
    qog_text_print(e->code, "}\n");
    return words;
}

/* Prints the functions by which a thread finds whether the guesses hold for all of its columns. */
static void print_guesses(emitter *e, const char **names) {
    qog_text_print(e->code, "QOG_INLINE void widen(column_part *low, column_part *high, const "
                            "column_part *column) {\n");
    for (size_t k = 0; k < e->guesses.count; k++) {
        const char *name = names[e->guesses.items[k].column];
        qog_text_print(e->code, "    low->%s = min(low->%s, column->%s);\n", name, name, name);
        qog_text_print(e->code, "    high->%s = max(high->%s, column->%s);\n", name, name, name);
    }
    qog_text_print(e->code, "}\nQOG_INLINE bool guesses_hold(const row_part *row, const "
                            "column_part *low, const column_part *high) {\n    return true");
    for (size_t k = 0; k < e->guesses.count; k++) {
        const qog_guess *guess = &e->guesses.items[k];
        const char *row = names[guess->row], *column = names[guess->column];
        qog_text_print(e->code, " & (%d & row->%s < low->%s | %d & row->%s > high->%s)",
                       guess->if_less, row, column, guess->if_greater, row, column);
    }
    qog_text_print(e->code, ";\n}\n");
}

/* How many cells the template may add up into one 32-bit word. */
static int cells_per_word(const qog_step *value, int dtype, int vector) {
    int count = dtype == QOG_I8 ? 4 : 2, most = dtype == QOG_I8 ? INT8_MAX : INT16_MAX;
    bool fits = (dtype == QOG_I8 || dtype == QOG_I16) && !value->real &&
                qog_expr_within(value->expr, -most - 1, most);
    return fits && vector >= count ? count : 1;
}

qog_emitted qog_emit_cells(qog_scope *s, const qog_dialect *dialect, const qog_program *program,
                           const qog_region *region, const qog_target *target) {
    emitter e = start(s, dialect);
    e.cells = program;
    e.guesses = qog_guesses_make(s, program, region);
    const char **names = name_steps(&e, program);
    const bool *features = find_features(s, program);
    const qog_step *value = qog_program_output(program, 0);
    int row_words = print_part(&e, program, names, features, QOG_ROW);
    int column_words = print_part(&e, program, names, features, QOG_COLUMN);
    print_guesses(&e, names);
    qog_text_print(e.code,
                   "typedef %s cell_value;\nQOG_INLINE cell_value compute_cell(const qog_arguments "
                   "*a, const row_part *row, const column_part *column, bool guessed) {\n",
                   type_of(value));
    print_features(&e, program, names, features, QOG_ROW, "row");
    print_features(&e, program, names, features, QOG_COLUMN, "column");
    print_steps(&e, program, names, QOG_CELL);
    qog_text_print(e.code, "    return %s;\n}\n", names[program->outputs[0]]);

    int dtype = target->address ? target->dtype : QOG_F32;
    qog_tiling t = e.emitted.tiling = qog_tiling_choose(
        s, program, &e.guesses, (int)qog_dtype_size(dtype), row_words, column_words);
    const char *kind = value->real ? "real" : "whole";
    const char *narrowing = qog_step_is_short(value) ? "short" : kind;
    qog_text_print(
        e.code,
        "typedef %s stored_value;\n#define STORE qog_store_%s\n#define MISFITS qog_misfits_%s\n"
        "enum { DTYPE = %d, WRITES = %d, CHECKS = %u, ROUND = %d };\n"
        "enum { THREADS = %d, ROWS = %d, VECTOR = %d, STORES = %d, ALIGNMENT = %d };\n",
        stored_types[dtype], narrowing, kind, dtype, target->address != NULL, target->checks,
        target->checks && target->round, t.threads, t.rows, t.vector, t.stores, t.alignment);
    qog_text_print(e.code, "#define PER_WORD %d\n", cells_per_word(value, dtype, t.vector));
    return finish(&e, qog_text_cells);
}
