/* The Markov chain over orders: the host's half of the search. It knows nothing of the GPU. */
#ifndef BN_CHAIN_H
#define BN_CHAIN_H

#include "common/random.h"
#include "graph.h"
#include "problem.h"

enum { BN_KEPT = 3 };

typedef struct {
    const bn_problem *problem;
    uint64_t orders; /* the first, and one for each iteration */

    /* Every order that was scored, and what came back: [order][node]. */
    uint8_t *positions;
    bn_key *keys;

    /* The orders that gave the best distinct graphs, best first. */
    uint64_t kept[BN_KEPT];
    double kept_cost[BN_KEPT];
    uint32_t kept_count;

    fl_random random;
    uint64_t current;
    double current_cost;
} bn_chain;

void bn_chain_start(bn_chain *chain, uint64_t seed);

/* Returns each node's position in order number `order`, which it makes from the current one. */
const uint8_t *bn_chain_propose(bn_chain *chain, uint64_t order);

/* Once the order's keys are in: keeps its graph if it is among the best, and accepts it or not. */
void bn_chain_judge(bn_chain *chain, uint64_t order);

static inline bn_key *bn_chain_keys(const bn_chain *chain, uint64_t order) {
    return chain->keys + order * chain->problem->data.nodes;
}

static inline uint8_t *bn_chain_positions(const bn_chain *chain, uint64_t order) {
    return chain->positions + order * chain->problem->data.nodes;
}

void bn_chain_graph(const bn_chain *chain, uint64_t order, bn_graph *graph);

#endif
