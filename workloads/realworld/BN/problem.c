#include "problem.h"

#include <inttypes.h>

void bn_number_sets(bn_problem *problem) {
    bn_numbering *numbering = &problem->numbering;
    uint32_t nodes = numbering->nodes = problem->data.nodes;
    for (size_t n = 0; n <= BN_MAX_NODES; n++) {
        numbering->choose[0][n] = 1;
        for (size_t k = 1; n > 0 && k < COUNT_OF(numbering->choose); k++) {
            numbering->choose[k][n] = numbering->choose[k][n - 1] + numbering->choose[k - 1][n - 1];
        }
    }
    problem->max_parents = problem->max_parents < nodes ? problem->max_parents : nodes - 1;
    for (uint32_t size = 0; size <= problem->max_parents; size++) {
        problem->set_count += numbering->choose[size][nodes];
    }
    if (problem->set_count > UINT32_MAX) {
        double bytes = (double)problem->set_count * nodes * sizeof(bn_key);
        refuse("BN cannot fit: %" PRIu32 " nodes with max_parents=%" PRIu32 " make %" PRIu64
               " parent sets, whose scores take %s; lower max_parents",
               nodes, problem->max_parents, problem->set_count, readable_bytes(bytes).text);
    }
    while ((problem->set_count - 1) >> problem->number_bits) {
        problem->number_bits++;
    }
}
