/* The examples: each is a source, and the same model expanded by plain loops. */
#include "example.h"

#include "session.h"

#include <math.h>

#define FOR_EACH(index, count) for (int64_t index = 0; (index) < (count); (index)++)

#define QUBO_SOURCE "data q[n, n]\nbinary x[n]\nminimize sum(i, j) q[i, j] * x[i] * x[j]\n"

/* weight * (sum - 1)^2 over `count` bits, `step` apart. */
static void add_one_hot(oracle *want, int64_t first, int64_t step, int64_t count, exact weight) {
    linear sum = {0};
    FOR_EACH (k, count)
        linear_add(&sum, first + k * step, 1);
    oracle_add_square(want, weight, &sum, 1);
}

static void make_nothing(example *made, extent size) {
    example_begin(made, size.length, "param n\nbinary x[n]\nminimize 7 + sum(i) 0 * x[i]\n");
    example_param(made, "n", size.length);
    made->want.offset = 7;
}

static void make_dense(example *made, extent size) {
    int64_t n = size.length;
    example_begin(made, n, QUBO_SOURCE);
    const double *q = example_table(made, "q", n, n, -64, 63, 1);
    FOR_EACH (i, n)
        FOR_EACH (j, n)
            oracle_add(&made->want, i, j, q[i * n + j]);
}

static void make_sparse(example *made, extent size) {
    int64_t n = size.length;
    example_begin(made, n, QUBO_SOURCE);
    const double *q = example_sparse(made, "q", n, n, -5, 5);
    FOR_EACH (i, n)
        FOR_EACH (j, n)
            if (q[i * n + j] != 0)
                oracle_add(&made->want, i, j, q[i * n + j]);
}

static void make_rule(example *made, extent size) {
    int64_t jobs = size.columns, n = size.rows * jobs;
    example_begin(made, n,
                  "param resources = 2\nparam jobs = 2\nbinary x[resources * jobs]\n"
                  "minimize sum(i, j where i <= j)\n"
                  "    (if i == j then -1 else if i // jobs == j // jobs then 2\n"
                  "     else if i % jobs == j % jobs then 1 else 0) * x[i] * x[j]\n");
    example_param(made, "resources", size.rows);
    example_param(made, "jobs", jobs);
    FOR_EACH (i, n)
        for (int64_t j = i; j < n; j++)
            oracle_add(&made->want, i, j,
                       i == j                 ? -1
                       : i / jobs == j / jobs ? 2
                                              : i % jobs == j % jobs);
}

/* Neighbouring cells differ in sign, and reach both ends of i8. */
static void make_signs(example *made, extent size) {
    int64_t n = size.length;
    example_begin(
        made, n,
        "param n\nbinary x[n]\n"
        "minimize sum(i, j where i < j) ((37 * i + 101 * j) % 256 - 128) * x[i] * x[j]\n");
    example_param(made, "n", n);
    FOR_EACH (j, n)
        FOR_EACH (i, j)
            oracle_add(&made->want, i, j, (37 * i + 101 * j) % 256 - 128);
}

static void make_missing_edges(example *made, extent size) {
    int64_t n = size.length;
    example_begin(made, n,
                  "data e[n, n]\nbinary x[n]\n"
                  "minimize sum(i, j where e[i, j] == 0) (i % 5 - j % 3) * x[i] * x[j]\n"
                  "    + sum(i, j where i < j and e[i, j] == 0 and e[j, i] == 0) 9 * x[i] * x[j]\n"
                  "    + (sum(i where e[0, i] == 0) x[i])^2\n");
    const double *e = example_sparse(made, "e", n, n, -2, 2);
    FOR_EACH (i, n)
        FOR_EACH (j, n)
            oracle_add(&made->want, i, j,
                       (e[i * n + j] == 0) * (i % 5 - j % 3 + 9L * (i < j && e[j * n + i] == 0)) +
                           (e[i] == 0 && e[j] == 0));
}

static void make_assignment(example *made, extent size) {
    int64_t rows = size.rows, jobs = size.columns;
    example_begin(made, rows * jobs,
                  "data cost[resources, jobs]\nbinary x[resources, jobs]\n"
                  "minimize sum(r, j) cost[r, j] * x[r, j]\n"
                  "one_job: for (r) sum(j) x[r, j] == 1 weight 3 + r % 2\n"
                  "one_resource: for (j) sum(r) x[r, j] <= 1 weight 5\n");
    const double *cost = example_table(made, "cost", rows, jobs, 0, 99, 1);
    FOR_EACH (r, rows) {
        add_one_hot(&made->want, r * jobs, 1, jobs, 3 + r % 2);
        FOR_EACH (j, jobs) {
            oracle_add(&made->want, r * jobs + j, ALWAYS_ONE, cost[r * jobs + j]);
            FOR_EACH (other, r)
                oracle_add(&made->want, r * jobs + j, other * jobs + j, 5);
        }
    }
}

static void make_qap(example *made, extent size) {
    int64_t n = size.side;
    example_begin(made, n * n,
                  "data flow[n, n]\ndata distance[n, n]\nbinary x[n, n]\n"
                  "minimize sum(i, j, k, l) flow[i, j] * distance[k, l] * x[i, k] * x[j, l]\n"
                  "one_site: for (i) sum(k) x[i, k] == 1 weight 900\n"
                  "one_facility: for (k) sum(i) x[i, k] == 1 weight 701\n");
    const double *flow = example_table(made, "flow", n, n, 0, 40, 1);
    const double *distance = example_table(made, "distance", n, n, 0, 90, 1);
    FOR_EACH (a, n * n)
        FOR_EACH (b, n * n)
            oracle_add(&made->want, a, b, flow[a / n * n + b / n] * distance[a % n * n + b % n]);
    FOR_EACH (i, n) {
        add_one_hot(&made->want, i * n, 1, n, 900);
        add_one_hot(&made->want, i, n, n, 701);
    }
}

/* Fixing the first element takes its bit away, and the first "bit" is then ALWAYS_ONE. */
static void make_tour(example *made, extent size) {
    int64_t n = size.side;
    example_begin(
        made, n * n - 1,
        "param penalty = auto\ndata city[n, 2]\n"
        "let distance[i, j] = round(sqrt(sum(d) (city[i, d] - city[j, d])^2))\nbinary x[n, n]\n"
        "minimize sum(t, i, j where i != j) distance[i, j] * x[t, i] * x[(t + 1) % n, j]\n"
        "one_city: for (t) sum(i) x[t, i] == 1 weight penalty\n"
        "one_stop: for (i) sum(t) x[t, i] == 1 weight penalty\nfix x[0, 0] = 1\n");
    example_param(made, "penalty", 40000);
    const double *city = example_table(made, "city", n, 2, 0, 99999, 0.1);
    FOR_EACH (t, n) {
        add_one_hot(&made->want, t * n - 1, 1, n, 40000);
        add_one_hot(&made->want, t - 1, n, n, 40000);
        FOR_EACH (i, n)
            FOR_EACH (j, n)
                oracle_add(
                    &made->want, t * n + i - 1, (t + 1) % n * n + j - 1,
                    round(hypot(city[2 * i] - city[2 * j], city[2 * i + 1] - city[2 * j + 1])));
    }
}

static void make_coloring(example *made, extent size) {
    int64_t n = size.columns, colors = size.rows;
    example_begin(made, n * colors,
                  "param colors = 4\ndata edge[n, n]\nbinary x[n, colors]\n"
                  "one_color: for (v) sum(c) x[v, c] == 1 weight 4\n"
                  "differ: for (u, v, c where u < v and edge[u, v] != 0)\n"
                  "    x[u, c] + x[v, c] <= 1 weight 3\n");
    example_param(made, "colors", colors);
    const double *edge = example_sparse(made, "edge", n, n, -1, 2);
    FOR_EACH (v, n) {
        add_one_hot(&made->want, v * colors, 1, colors, 4);
        FOR_EACH (u, v)
            FOR_EACH (c, edge[u * n + v] != 0 ? colors : 0)
                oracle_add(&made->want, u * colors + c, v * colors + c, 3);
    }
}

/* Eighths are not whole, yet add up exactly in any order. */
static void make_ising(example *made, extent size) {
    int64_t n = size.length;
    example_begin(made, n,
                  "data J[n, n]\ndata h[n]\nspin s[n]\n"
                  "minimize -sum(i, j where i < j) J[i, j] * s[i] * s[j] - sum(i) h[i] * s[i]\n"
                  "balanced: sum(i) s[i] == 0 soft weight 0.5\n");
    const double *coupling = example_table(made, "J", n, n, -24, 24, 0.125);
    const double *field = example_table(made, "h", VECTOR, n, -24, 24, 0.125);
    linear sum = {0};
    FOR_EACH (j, n) {
        oracle_add(&made->want, j, j, -2 * field[j]);
        oracle_add(&made->want, ALWAYS_ONE, ALWAYS_ONE, field[j]);
        linear_add(&sum, j, 2);
        FOR_EACH (i, j) {
            double value = -coupling[i * n + j];
            oracle_add(&made->want, i, j, 4 * value);
            oracle_add(&made->want, i, i, -2 * value);
            oracle_add(&made->want, j, j, -2 * value);
            oracle_add(&made->want, ALWAYS_ONE, ALWAYS_ONE, value);
        }
    }
    oracle_add_square(&made->want, 0.5, &sum, n);
}

/* Each integer is -3 plus three bits, worth 1, 2 and 4. */
static void make_integers(example *made, extent size) {
    int64_t n = (size.length + 2) / 3, m = 2;
    example_begin(made, 3 * n,
                  "data profit[n]\ndata size[m, n]\ndata load[m]\ninteger take[n] in -3..4\n"
                  "maximize sum(j) profit[j] * take[j]\n"
                  "fits: for (c) sum(j) size[c, j] * take[j] == load[c] weight 11\n");
    const double *profit = example_table(made, "profit", VECTOR, n, 1, 100, 1);
    const double *sizes = example_table(made, "size", m, n, 1, 1000, 1);
    const double *load = example_table(made, "load", VECTOR, m, 0, 0, 1);
    FOR_EACH (j, n) {
        made->want.offset += 3 * profit[j];
        FOR_EACH (b, 3)
            oracle_add(&made->want, 3 * j + b, ALWAYS_ONE, -profit[j] * (1 << b));
    }
    FOR_EACH (c, m) {
        linear sum = {0};
        double least = 0;
        FOR_EACH (j, n) {
            least -= 3 * sizes[c * n + j];
            FOR_EACH (b, 3)
                linear_add(&sum, 3 * j + b, sizes[c * n + j] * (1 << b));
        }
        oracle_add_square(&made->want, 11, &sum, load[c] - least);
    }
}

/* A long sum is left over in every cell, as in a matrix product. */
static void make_product(example *made, extent size) {
    int64_t n = size.length, m = 67;
    example_begin(made, n,
                  "data a[m, n]\ndata b[n, m]\nbinary x[n]\n"
                  "minimize sum(i, j, k) a[k, i] * b[j, k] * x[i] * x[j]\n"
                  "    + sum(k) (sum(i) b[i, k] * x[i] - 2)^2\n");
    const double *a = example_table(made, "a", m, n, -3, 3, 1);
    const double *b = example_table(made, "b", n, m, -3, 3, 1);
    double *column = allocate(m, sizeof *column);
    made->want.offset = 4 * m;
    FOR_EACH (i, n) {
        FOR_EACH (k, m) {
            column[k] = a[k * n + i] + b[i * m + k];
            oracle_add(&made->want, i, i, -4 * b[i * m + k]);
        }
        FOR_EACH (j, n) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            FOR_EACH (k, m)
                sum += column[k] * b[j * m + k];
            oracle_add(&made->want, i, j, sum);
        }
    }
    free(column);
}

static void make_traffic(example *made, extent size) {
    int64_t n = size.length, segments = n / 2 + 1, cars = 0;
    example_begin(made, n,
                  "data car[routes]\ndata uses[routes, segments]\nbinary x[routes]\n"
                  "minimize sum(s) (sum(r) uses[r, s] * x[r])^2\n"
                  "one_route: for (c in 0..max(r) car[r]) sum(r where car[r] == c) x[r] == 1\n"
                  "    soft weight 6\n");
    const double *car = example_table(made, "car", VECTOR, n, 0, n / 4, 1);
    const double *uses = example_sparse(made, "uses", n, segments, 1, 2);
    linear sum = {0};
    FOR_EACH (s, segments) {
        FOR_EACH (r, n)
            linear_add(&sum, r, uses[r * segments + s]);
        oracle_add_square(&made->want, 1, &sum, 0);
    }
    FOR_EACH (r, n)
        cars = car[r] < (double)cars ? cars : (int64_t)car[r] + 1;
    FOR_EACH (c, cars) {
        FOR_EACH (r, n)
            linear_add(&sum, r, car[r] == (double)c);
        oracle_add_square(&made->want, 6, &sum, 1);
    }
}

static void make_edge_list(example *made, extent size) {
    int64_t n = size.length, edges = 4 * n;
    example_begin(
        made, n,
        "param n\ndata ends[edges, 2]\ndata w[edges]\nbinary x[n]\n"
        "maximize sum(e) w[e] * (x[ends[e, 0]] - x[ends[e, 1]])^2\n"
        "    + sum(i where i + 1 < n) x[i] * x[i + 1] - 2 * sum(i) x[i] * x[n - 1 - i]\n");
    example_param(made, "n", n);
    const double *ends = example_table(made, "ends", edges, 2, 0, n ? n - 1 : 0, 1);
    const double *w = example_table(made, "w", VECTOR, edges, -3, 3, 1);
    linear sum = {0};
    FOR_EACH (e, edges) {
        linear_add(&sum, (int64_t)ends[2 * e], 1);
        linear_add(&sum, (int64_t)ends[2 * e + 1], -1);
        oracle_add_square(&made->want, -w[e], &sum, 0);
    }
    FOR_EACH (i, n) {
        oracle_add(&made->want, i, i + 1 < n ? i + 1 : ALWAYS_ZERO, -1);
        oracle_add(&made->want, i, n - 1 - i, 2);
    }
}

/* A table prunes a quarter of the elements, so bits and elements part ways. */
static void make_roster(example *made, extent size) {
    int64_t nurses = size.rows, days = size.columns, bits = 0;
    example_begin(made, 0,
                  "param k = 3\ndata cost[nurses, days]\ndata leave[nurses, days]\n"
                  "binary x[nurses, days]\nminimize sum(p, d) cost[p, d] * x[p, d]\n"
                  "cover: for (d) sum(p) x[p, d] == 2 soft weight 7\n"
                  "rest: for (p, d in 0..days-k-1) sum(w in 0..k) x[p, d + w] == k soft weight 2\n"
                  "fix for (p, d where leave[p, d] == 3) x[p, d] = 0\n");
    const double *cost = example_table(made, "cost", nurses, days, 1, 9, 1);
    const double *leave = example_table(made, "leave", nurses, days, 0, 3, 1);
    int64_t *bit = allocate(nurses * days, sizeof *bit);
    FOR_EACH (element, nurses * days)
        bit[element] = leave[element] == 3 ? ALWAYS_ZERO : bits++;
    oracle_free(&made->want);
    made->want = oracle_create(bits);
    linear sum = {0};
    FOR_EACH (d, days) {
        FOR_EACH (p, nurses) {
            oracle_add(&made->want, bit[p * days + d], ALWAYS_ONE, cost[p * days + d]);
            linear_add(&sum, bit[p * days + d], 1);
        }
        oracle_add_square(&made->want, 7, &sum, 2);
        FOR_EACH (p, d < days - 3 ? nurses : 0) {
            FOR_EACH (w, 4)
                linear_add(&sum, bit[p * days + d + w], 1);
            oracle_add_square(&made->want, 2, &sum, 3);
        }
    }
    free(bit);
}

/* One product in each cell, so that there is only one way to round it. */
static void add_outer_product(example *made, int64_t n, int64_t most, double step) {
    example_begin(
        made, n,
        "data a[n]\ndata b[n]\nbinary x[n]\n"
        "minimize sum(i, j where i < j) a[i] * b[j] * x[i] * x[j] + sum(i) a[i] * x[i]\n");
    const double *a = example_table(made, "a", VECTOR, n, -most, most, step);
    const double *b = example_table(made, "b", VECTOR, n, -most, most, step);
    FOR_EACH (j, n) {
        oracle_add(&made->want, j, j, a[j]);
        FOR_EACH (i, j)
            oracle_add(&made->want, i, j, step == 1 ? (exact)a[i] * b[j] : a[i] * b[j]);
    }
}

static void make_past_f64(example *made, extent size) {
    add_outer_product(made, size.length, 1 << 29, 1);
}

static void make_reals(example *made, extent size) {
    add_outer_product(made, size.length, 1000000, M_PI / 300000);
}

static void make_tiny_reals(example *made, extent size) {
    add_outer_product(made, size.length, 1000000, M_PI / 2e8);
}

const example_kind example_kinds[] = {
    {"dense", make_dense, 0, 2311},
    {"sparse", make_sparse, 0, 2311},
    {"signs", make_signs, 0, 1025},
    {"missing edges", make_missing_edges, 1, 1025},
    {"assignment", make_assignment, 0, 2311},
    {"qap", make_qap, 0, 1025},
    {"tour", make_tour, 1, 2311},
    {"coloring", make_coloring, 0, 2311},
    {"ising", make_ising, 0, 1025},
    {"integers", make_integers, 1, 1025},
    {"product", make_product, 0, 257},
    {"traffic", make_traffic, 1, 2311},
    {"edge list", make_edge_list, 0, 2311},
    {"roster", make_roster, 0, 1025},
    {"rule", make_rule, 1, 1025},
    {"past f64", make_past_f64, 0, 1025},
    {"reals", make_reals, 0, 1025},
    {"tiny reals", make_tiny_reals, 0, 1025},
    {"nothing", make_nothing, 0, 1025},
};
const size_t example_kind_count = QOG_COUNT(example_kinds);
