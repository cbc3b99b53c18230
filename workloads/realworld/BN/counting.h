/* Scores on the CPU, in double. The samples are sorted into cells by scanning them, which shares
 * nothing with the GPU's bit planes and tables. */
#ifndef BN_COUNTING_H
#define BN_COUNTING_H

#include "graph.h"
#include "problem.h"

/* The samples, grouped by the values of some variables. Only cells that occur are numbered. */
typedef struct {
    uint32_t cells;
    uint32_t *cell_of, *size; /* by sample, and by cell */
    double possible;          /* cells there could be */
} bn_partition;

/* One cell that holds every sample. */
bn_partition bn_partition_whole(const bn_data *data);
void bn_partition_free(bn_partition *partition);

/* Room for bn_refine() to work in; free() it. */
uint32_t *bn_refine_scratch(const bn_data *data);

/* Splits `from` by one more variable. Unless `to` is to be split further, only sizes are set. */
void bn_refine(const bn_data *data, const bn_partition *from, uint32_t node, bn_partition *to,
               bool splittable, uint32_t *scratch);

/* A local score is bn_family_term(parents and child) - bn_parents_term(parents, child's levels). */
double bn_family_term(const bn_problem *problem, const bn_partition *family);
double bn_parents_term(const bn_problem *problem, const bn_partition *parents, uint32_t levels);

/* For any number of parents. */
double bn_local_score(const bn_problem *problem, uint32_t node, const bn_parents *parents);
double bn_graph_score(const bn_problem *problem, const bn_graph *graph);

#endif
