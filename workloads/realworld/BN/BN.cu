/* bn_order: each node's best parent set among its predecessors in one order.
 *
 * That is a minimum over part of the node's row of keys. The sets of p predecessors are numbered as
 * the first sets of all the nodes are, so the table of sets lists them, and only their keys are
 * read. A node late in the order has many more of them, and gets more of the blocks. The blocks
 * meet in device memory, and only a node's last one writes the small buffer that the host reads. */
#include "BN.h"
#include "common/kernel.cuh"
#include "workloads/shared/last_block.cuh"

namespace {

constexpr bn_key WORST = ~bn_key{0};

/* One block's part of the search for the node that has this many predecessors. */
struct share {
    uint32_t predecessors, part, parts;
};

/* How to find that node's sets. They are indexed by size, and then as the table of sets has them.
 */
struct search {
    uint32_t node;
    uint32_t end[BN_MAX_PARENTS + 1];          /* the index after the last set of each size */
    uint32_t first_number[BN_MAX_PARENTS + 1]; /* of the sets of all the nodes, of each size */
    /* [j][r + 1] is what the r-th predecessor adds to a set's number, as its j-th member. */
    uint32_t terms[BN_MAX_PARENTS][BN_MAX_NODES + 1];
};

/* Each position has one block, and a share of the others that grows as its sets do. */
__device__ uint32_t first_block_of(const bn_order_args &args, uint32_t position) {
    float fraction = static_cast<float>(position) / static_cast<float>(args.nodes);
    auto blocks = static_cast<float>(gridDim.x * gridDim.y - args.nodes);
    for (uint32_t size = 0; size <= args.max_parents; size++) {
        blocks *= fraction;
    }
    return position + static_cast<uint32_t>(blocks);
}

/* A warp's lanes try the positions downwards from the last, where most of the blocks are. */
__device__ share share_of_block(const bn_order_args &args) {
    if (gridDim.y == 1) {
        return {args.position[args.first_node], blockIdx.x, gridDim.x};
    }
    const uint32_t block = blockIdx.y * gridDim.x + blockIdx.x;
    for (uint32_t top = args.nodes;; top -= FL_WARP - 1) {
        const uint32_t own = first_block_of(args, top - min(threadIdx.x % FL_WARP, top));
        const int too_late = __popc(__ballot_sync(FL_ALL_LANES, own > block));
        if (too_late < int{FL_WARP}) {
            const uint32_t first = __shfl_sync(FL_ALL_LANES, own, too_late);
            const uint32_t end = __shfl_sync(FL_ALL_LANES, own, too_late - 1);
            return {top - static_cast<uint32_t>(too_late), block - first, end - first};
        }
    }
}

/* C(nodes, size). Up to max_parents it fits, since the count of all the sets does. */
__device__ uint32_t choose(const bn_order_args &args, uint32_t size, uint32_t nodes) {
    return static_cast<uint32_t>(args.model->numbering.choose[size][nodes]);
}

/* One warp fills in the terms of the j-th member. */
__device__ void list_terms(const bn_order_args &args, uint32_t predecessors, uint32_t j,
                           search *mine) {
    const uint32_t lane = threadIdx.x % FL_WARP;
    uint32_t listed = 0;
    FL_UNROLL_BY(2)
    for (uint32_t first = 0; first < args.nodes; first += FL_WARP) {
        uint32_t node = first + lane;
        uint32_t position = node < args.nodes ? args.position[node] : args.nodes;
        uint32_t term = choose(args, j + 1, node);
        uint32_t earlier = __ballot_sync(FL_ALL_LANES, position < predecessors);
        if (position < predecessors) {
            mine->terms[j][listed +
                           static_cast<uint32_t>(__popc(earlier << (FL_WARP - 1 - lane)))] = term;
        } else if (position == predecessors && j == 0) {
            mine->node = node;
        }
        listed += static_cast<uint32_t>(__popc(earlier));
    }
}

__device__ void prepare_search(const bn_order_args &args, uint32_t predecessors, search *mine) {
    const uint32_t t = threadIdx.x;
    if (t <= args.max_parents) {
        uint32_t end = 0;
        uint32_t first_number = 0;
        FL_UNROLL
        for (uint32_t size = 0; size <= BN_MAX_PARENTS; size++) {
            end += size <= t ? choose(args, size, predecessors) : 0;
            first_number += size < t ? choose(args, size, args.nodes) : 0;
        }
        mine->end[t] = end;
        mine->first_number[t] = first_number;
    }
    if (t < BN_MAX_PARENTS) {
        mine->terms[t][0] = 0; /* for "no member" */
    }
    for (uint32_t j = t / FL_WARP; j < max(args.max_parents, 1U); j += blockDim.x / FL_WARP) {
        list_terms(args, predecessors, j, mine);
    }
    __syncthreads();
}

__device__ __forceinline__ uint32_t sum_four_terms(const uint32_t (*terms)[BN_MAX_NODES + 1],
                                                   uint32_t ranks) {
    return terms[0][ranks & 0xFF] + terms[1][ranks >> 8 & 0xFF] + terms[2][ranks >> 16 & 0xFF] +
           terms[3][ranks >> 24];
}

/* Finds this thread's sets of a tile in the table of sets, and gives each the first number of its
 * size. Past the node's last set, it takes that one again. */
__device__ __forceinline__ void find_sets(const bn_order_args &args, const search &mine,
                                          uint32_t tile_start, uint32_t *entry, uint32_t *number) {
    const uint32_t largest = args.max_parents;
    const uint32_t left = mine.end[largest] - 1 - tile_start;
    if (largest > 0 && tile_start >= mine.end[largest - 1]) { /* as in most tiles */
        const uint32_t first = mine.first_number[largest] + tile_start - mine.end[largest - 1];
        FL_UNROLL
        for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
            number[i] = mine.first_number[largest];
            entry[i] = first + min(i * blockDim.x + threadIdx.x, left);
        }
        return;
    }
    FL_UNROLL
    for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
        uint32_t index = tile_start + min(i * blockDim.x + threadIdx.x, left);
        uint32_t size = largest;
        while (size > 0 && index < mine.end[size - 1]) {
            size--;
        }
        number[i] = mine.first_number[size];
        entry[i] = size == 0 ? 0 : number[i] + index - mine.end[size - 1];
    }
}

/* The numbers of those sets. The members that the table has for them stand for ranks. */
__device__ __forceinline__ void number_sets(const bn_order_args &args, const search &mine,
                                            uint32_t tile_start, uint32_t *number) {
    uint32_t entry[BN_KEYS_A_THREAD];
    find_sets(args, mine, tile_start, entry, number);
    uint32_t ranks[BN_KEYS_A_THREAD];
    FL_UNROLL
    for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
        ranks[i] = args.sets[entry[i]];
    }
    FL_UNROLL
    for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
        number[i] += sum_four_terms(mine.terms, ranks[i]);
    }
    FL_UNROLL
    for (uint32_t i = 0; args.max_parents > BN_WORD_MEMBERS && i < BN_KEYS_A_THREAD; i++) {
        number[i] +=
            sum_four_terms(mine.terms + BN_WORD_MEMBERS, args.sets[args.stride + entry[i]]);
    }
}

/* The block's minimum, in thread 0. */
__device__ bn_key block_minimum(bn_key key, bn_key *by_warp) {
    for (int lanes = FL_WARP / 2; lanes > 0; lanes /= 2) {
        key = min(key, __shfl_xor_sync(FL_ALL_LANES, key, lanes));
    }
    if (threadIdx.x % FL_WARP == 0) {
        by_warp[threadIdx.x / FL_WARP] = key;
    }
    __syncthreads();
    for (uint32_t warp = 1; threadIdx.x == 0 && warp < blockDim.x / FL_WARP; warp++) {
        key = min(key, by_warp[warp]);
    }
    return key;
}

__device__ void submit_block_result(bn_key key, uint32_t parts, bn_tally *tally, bn_key *result) {
    atomicMax(&tally->inverted_best, ~key);
    if (arrives_last(&tally->arrived, parts)) {
        *result = ~atomicExch(&tally->inverted_best, bn_key{0});
    }
}

} // namespace

template <bool Async>
__device__ void bn_order(fl_work items, const bn_order_args &args) {
    __shared__ search mine;
    __shared__ bn_key by_warp[BN_MAX_ORDER_THREADS / FL_WARP];
    const uint32_t tile_sets = BN_KEYS_A_THREAD * blockDim.x;
    bn_key *staged = fl_shared<bn_key>() + threadIdx.x;
    const share block = share_of_block(args);
    prepare_search(args, block.predecessors, &mine);

    /* Tiles are dealt round the node's blocks. */
    const uint64_t last = mine.end[args.max_parents] - 1;
    const uint64_t first = uint64_t{block.part} * tile_sets;
    const uint64_t stride = uint64_t{block.parts} * tile_sets;
    const bn_key *row = args.keys + mine.node * args.stride;
    auto tiles = fl_start_pipeline<Async>(items, FL_ENDLESS, [&](uint64_t step, uint32_t stage) {
        const uint64_t start = first + step * stride;
        if (start > last) {
            return;
        }
        uint32_t number[BN_KEYS_A_THREAD];
        number_sets(args, mine, static_cast<uint32_t>(start), number);
        FL_UNROLL
        for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
            fl_stage<Async>(&staged[stage * tile_sets + i * blockDim.x], row + number[i]);
        }
    });

    bn_key best = WORST;
    for (uint64_t start = first; start <= last; start += stride) {
        const bn_key *keys = &staged[size_t{tiles.next()} * tile_sets];
        FL_UNROLL
        for (uint32_t i = 0; i < BN_KEYS_A_THREAD; i++) {
            best = min(best, keys[size_t{i} * blockDim.x]);
        }
    }

    best = block_minimum(best, by_warp);
    if (threadIdx.x == 0) {
        uint32_t item = mine.node - args.first_node;
        submit_block_result(best, block.parts, &args.tallies[item], &args.best[item]);
    }
}

FL_KERNEL(bn_order, BN_MAX_ORDER_THREADS, 2);
