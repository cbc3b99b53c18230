#include "chain.h"

#include <math.h>

enum { CHAIN_STREAM = 3 };

void bn_chain_start(bn_chain *chain, uint64_t seed) {
    chain->random = fl_random_start(seed, CHAIN_STREAM);
    chain->kept_count = 0;
    chain->current = 0;
    chain->current_cost = INFINITY;
}

const uint8_t *bn_chain_propose(bn_chain *chain, uint64_t order) {
    uint32_t nodes = chain->problem->data.nodes;
    uint8_t *position = bn_chain_positions(chain, order);
    if (order == 0) {
        uint32_t shuffled[BN_MAX_NODES];
        fl_random_order(&chain->random, shuffled, nodes);
        for (uint32_t node = 0; node < nodes; node++) {
            position[node] = (uint8_t)shuffled[node];
        }
        return position;
    }
    uint32_t one = fl_random_below(&chain->random, nodes);
    uint32_t other = (one + 1 + fl_random_below(&chain->random, nodes - 1)) % nodes;
    const uint8_t *current = bn_chain_positions(chain, chain->current);
    memcpy(position, current, nodes);
    position[one] = current[other];
    position[other] = current[one];
    return position;
}

static void keep_if_among_best(bn_chain *chain, uint64_t order, double cost) {
    size_t bytes = chain->problem->data.nodes * sizeof(bn_key);
    uint32_t place = 0;
    for (; place < chain->kept_count && chain->kept_cost[place] <= cost; place++) {
        if (memcmp(bn_chain_keys(chain, chain->kept[place]), bn_chain_keys(chain, order), bytes) ==
            0) {
            return;
        }
    }
    if (place == BN_KEPT) {
        return;
    }
    chain->kept_count += chain->kept_count < BN_KEPT;
    for (uint32_t i = chain->kept_count - 1; i > place; i--) {
        chain->kept[i] = chain->kept[i - 1];
        chain->kept_cost[i] = chain->kept_cost[i - 1];
    }
    chain->kept[place] = order;
    chain->kept_cost[place] = cost;
}

void bn_chain_judge(bn_chain *chain, uint64_t order) {
    double cost = 0;
    for (uint32_t node = 0; node < chain->problem->data.nodes; node++) {
        cost += bn_key_cost(bn_chain_keys(chain, order)[node], chain->problem->number_bits);
    }
    keep_if_among_best(chain, order, cost);
    if (fl_random_unit(&chain->random) < exp(chain->current_cost - cost)) {
        chain->current = order;
        chain->current_cost = cost;
    }
}

void bn_chain_graph(const bn_chain *chain, uint64_t order, bn_graph *graph) {
    const bn_problem *problem = chain->problem;
    for (uint32_t node = 0; node < problem->data.nodes; node++) {
        uint64_t number = bn_key_number(bn_chain_keys(chain, order)[node], problem->number_bits);
        graph->of[node] = bn_members(bn_set_numbered(&problem->numbering, number));
    }
}
