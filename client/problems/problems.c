/* The table of built-in problems. Each source is the .qog file of that name in this folder. */
#include <qog/formats.h>

#include "fail.h"

#include <strings.h>

extern const char qog_problem_assignment[], qog_problem_qap[], qog_problem_tsp[],
    qog_problem_maxcut[], qog_problem_coloring[], qog_problem_independent_set[],
    qog_problem_clique[], qog_problem_vertex_cover[], qog_problem_graph_partition[],
    qog_problem_number_partition[], qog_problem_knapsack[], qog_problem_set_cover[],
    qog_problem_portfolio[], qog_problem_maxsat[], qog_problem_qubo[], qog_problem_ising[];

static const qog_problem problems[] = {
    {"assignment", "give each resource one job, at the least cost", qog_problem_assignment},
    {"qap", "put facilities on sites, for the least flow times distance", qog_problem_qap},
    {"tsp", "the shortest tour of all cities", qog_problem_tsp},
    {"maxcut", "split a graph so that the most weight crosses", qog_problem_maxcut},
    {"coloring", "color a graph so that neighbours differ", qog_problem_coloring},
    {"independent-set", "the most vertices with no edge among them", qog_problem_independent_set},
    {"clique", "the most vertices with every edge among them", qog_problem_clique},
    {"vertex-cover", "the fewest vertices that touch every edge", qog_problem_vertex_cover},
    {"graph-partition", "halve a graph so that the least weight crosses",
     qog_problem_graph_partition},
    {"number-partition", "split numbers into two heaps of nearly equal sum",
     qog_problem_number_partition},
    {"knapsack", "the most profit that fits within capacities", qog_problem_knapsack},
    {"set-cover", "the cheapest sets that cover every element", qog_problem_set_cover},
    {"portfolio", "choose K assets, trading risk against return", qog_problem_portfolio},
    {"maxsat", "satisfy the most clauses", qog_problem_maxsat},
    {"qubo", "minimise x'Qx over bits", qog_problem_qubo},
    {"ising", "minimise couplings and fields over spins", qog_problem_ising}};

const qog_problem *qog_problem_at(size_t index) {
    return index < QOG_COUNT(problems) ? &problems[index] : NULL;
}

qog_status qog_problem_find(const char *name, const qog_problem **problem) {
    for (size_t k = 0; (*problem = qog_problem_at(k)); k++) {
        if (strcasecmp(name, problems[k].name) == 0)
            return QOG_OK;
    }
    return QOG_FAIL(QOG_INVALID, "there is no built-in problem '%s'; 'qogctl problems' lists them",
                    name);
}
