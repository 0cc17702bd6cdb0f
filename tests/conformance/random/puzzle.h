/* A puzzle: a small random model as a tree, which can be printed as source or evaluated naively.
 * Nothing here is shared with the compiler. */
#ifndef QOG_CONFORMANCE_PUZZLE_H
#define QOG_CONFORMANCE_PUZZLE_H

#include "arena.h"
#include "text.h"

#include <qog/qog.h>

enum {
    AXES = 3,           /* the sizes n, m and k */
    MOST_ELEMENTS = 16, /* an array has at most two axes, of at most four places */
    MOST_ARRAYS = 128,
    MOST_RULES = 8,
    MOST_INDICES = 12, /* in scope at once */
    MOST_BREACHES = 256
};

typedef enum operation {
    OP_NUMBER,
    OP_SIZE,
    OP_INDEX,
    OP_ELEMENT, /* of any array, with the operands as subscripts */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_NEGATE,
    OP_ABS,
    OP_SIGN,
    OP_SQRT,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_MIN,
    OP_MAX,
    OP_IF,
    OP_SUM,
    OP_SMALLEST,
    OP_LARGEST
} operation;

typedef struct node {
    operation op;
    double number;
    int which; /* the axis, or the index's slot */
    const struct array *array;
    const struct loop *loop;
    const struct node *a, *b, *c;
} node;

typedef struct counter {
    int slot, axis;
    const node *low, *high;      /* NULL for the whole axis */
    bool spelled;                /* the source gives the range even if it could be inferred */
    bool has_next, has_previous; /* one more, or one less, is still on the axis */
} counter;

typedef struct loop {
    int count;
    counter counters[4];
    const node *where; /* may be NULL */
} loop;

typedef enum role { ROLE_PARAM, ROLE_DATA, ROLE_VARIABLE, ROLE_LET } role;

/* What a table's values look like. */
typedef enum flavor {
    FLAVOR_MASK,     /* 0 or 1 */
    FLAVOR_SMALL,    /* small whole numbers of either sign */
    FLAVOR_COST,     /* larger ones, at times with a spike */
    FLAVOR_DECIMAL,  /* tenths or hundredths */
    FLAVOR_REAL,     /* no short decimal */
    FLAVOR_RESERVED, /* set by its one user */
    FLAVOR_POSITION  /* places on the axis flavor - FLAVOR_POSITION */
} flavor;

typedef struct array {
    role role;
    char name[8];
    int number; /* its place in the puzzle's list */
    int rank, axes[2], count;
    double values[MOST_ELEMENTS]; /* a variable's are those of the state being judged */

    flavor flavor;
    bool sparse;

    loop over;        /* the indices of a `let`, or of an integer's bounds */
    const node *body; /* of a `let` */
    int degree;

    qog_variable_kind kind;
    qog_encoding encoding;
    const node *low, *high;
    double least[MOST_ELEMENTS], most[MOST_ELEMENTS];
    bool fixed[MOST_ELEMENTS];
} array;

typedef struct rule {
    char name[8]; /* may be empty */
    loop over;
    const node *left, *right;
    operation relation; /* OP_EQUAL, OP_AT_MOST or OP_AT_LEAST */
    const node *low;    /* makes it low <= left <= right; may be NULL */
    const node *weight; /* NULL for an automatic one */
    bool soft;
    double resolution; /* or 0 */
    double square;     /* the weight that the server chose for a square, or 0 if not known */
    bool squared;      /* the server says that the penalty is a square */
} rule;

typedef struct fixing {
    loop over;
    const node *element;
    double value;
} fixing;

typedef struct puzzle {
    uint64_t seed; /* moves on with each draw */
    qog_arena arena;
    int sizes[AXES];
    bool size_is_param[AXES];
    bool decimals; /* some coefficients are not exact in binary */
    bool maximize;
    const node *objective; /* may be NULL */
    int array_count, rule_count, fixing_count;
    array *arrays[MOST_ARRAYS];
    rule rules[MOST_RULES];
    fixing fixings[2];
} puzzle;

/* for (array *item = NULL; (item = puzzle_next(made, role, item));) */
static inline array *puzzle_next(const puzzle *made, role wanted, const array *last) {
    for (int at = last ? last->number + 1 : 0; at < made->array_count; at++)
        if (made->arrays[at]->role == wanted)
            return made->arrays[at];
    return NULL;
}

/* puzzle_draw.c: every puzzle has a feasible state. */
void puzzle_draw(puzzle *made, uint64_t seed);
void puzzle_free(puzzle *made);

/* puzzle_print.c */
void puzzle_print_source(const puzzle *made, qog_text *text);
void puzzle_print_tables(const puzzle *made, qog_text *text);
qog_status puzzle_recipe(const puzzle *made, qog_recipe **recipe);

/* puzzle_judge.c. `places` holds the value of each index, by slot. */
double node_value(const puzzle *made, const node *tree, int *places);
int node_element(const puzzle *made, const node *element, int *places);
double array_value(const puzzle *made, const array *item, int element);

/* for (bool more = loop_first(...); more; more = loop_next(...)) */
bool loop_first(const puzzle *made, const loop *over, int *places);
bool loop_next(const puzzle *made, const loop *over, int *places);

typedef struct breach {
    const rule *rule;
    int places[4];
    double amount;
} breach;

typedef struct verdict {
    double objective; /* as the user sees it */
    double energy;    /* the objective as minimised, plus each penalty whose size is known */
    double terms; /* the size of the penalties' terms, which are rounded even where they cancel */
    bool costs_more;  /* a constraint is broken whose penalty is only known to be positive */
    bool borderline;  /* `resolution` blurs a penalty, so it may add anything from nothing up */
    int breach_count; /* of hard constraints */
    breach breaches[MOST_BREACHES];
} verdict;

/* Judges the state that the variables hold. */
void puzzle_judge(const puzzle *made, verdict *found);
bool puzzle_has_feasible_state(puzzle *made);

#endif
