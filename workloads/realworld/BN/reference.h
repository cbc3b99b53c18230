/* Every local score, computed on the CPU, and from them each node's best for any order. */
#ifndef BN_REFERENCE_H
#define BN_REFERENCE_H

#include "problem.h"

typedef struct bn_reference bn_reference;

/* NULL where that would take more than about half a minute of one core. */
bn_reference *bn_reference_build(const bn_problem *problem);

/* `set` has at most max_parents members, and `node` is not one. */
double bn_reference_score(const bn_reference *reference, uint32_t node, bn_set set);
double bn_reference_best(const bn_reference *reference, uint32_t node, const uint8_t *position);

bool bn_all_precede(bn_set set, uint32_t node, const uint8_t *position);

#endif
