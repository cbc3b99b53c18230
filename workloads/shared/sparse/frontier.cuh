/* How warps take equal shares of a frontier's edges, and build the next frontier. */
#ifndef SPARSE_FRONTIER_CUH
#define SPARSE_FRONTIER_CUH

#include "frontier.h"
#include "search.cuh"
#include "workloads/shared/last_block.cuh"
#include "workloads/shared/prefix_sum.cuh"

/* Calls visit(i, place, owner) for this lane's i-th edge of the tile from `first`: its place in the
 * graph, and its member of the frontier. `member` is the owner of edge `first` or the one before,
 * and the owner of the tile's last is returned. Past the frontier's end the last edge is repeated,
 * which does no harm. */
template <typename Visit>
__device__ __forceinline__ uint32_t frontier_for_tile(const frontier_member *frontier,
                                                      uint32_t members, uint32_t member,
                                                      uint64_t first, uint64_t edges, Visit visit) {
    /* A bit for each edge of the tile, set where another vertex's edges begin. */
    __shared__ uint32_t starts_by_warp[FRONTIER_MAX_THREADS / FL_WARP][FRONTIER_LANE_EDGES];
    uint32_t *starts = starts_by_warp[threadIdx.x / FL_WARP];
    const uint32_t lane = threadIdx.x % FL_WARP;
    if (lane < FRONTIER_LANE_EDGES) {
        starts[lane] = 0;
    }
    __syncwarp();
    bool inside = false;
    uint32_t next = member + 1 + lane;
    do {
        const uint64_t place = next < members ? frontier[next].first_edge - first : UINT64_MAX;
        inside = place < FRONTIER_TILE;
        if (inside) {
            atomicOr(&starts[place / FL_WARP], 1U << place % FL_WARP);
        }
        next += FL_WARP;
    } while (sparse_lanes_where(inside) == FL_WARP);
    __syncwarp();

    uint64_t places[FRONTIER_LANE_EDGES];
    uint32_t owners[FRONTIER_LANE_EDGES];
    FL_UNROLL
    for (uint32_t i = 0; i < FRONTIER_LANE_EDGES; i++) {
        const auto passed = static_cast<uint32_t>(__popc(starts[i] << (FL_WARP - 1 - lane)));
        owners[i] = member + passed;
        places[i] = frontier[owners[i]].shift + min(first + (i * FL_WARP + lane), edges - 1);
        member += static_cast<uint32_t>(__popc(starts[i]));
    }
    FL_UNROLL
    for (size_t i = 0; i < FRONTIER_LANE_EDGES; i++) {
        visit(i, places[i], owners[i]);
    }
    __syncwarp();
    return member;
}

/* Adds every lane's `size` to the next frontier, and gives the size of what precedes this one's. */
__device__ __forceinline__ frontier_size frontier_reserve(frontier_tally *tally,
                                                          frontier_size size) {
    const uint32_t lane = threadIdx.x % FL_WARP;
    const frontier_size through = warp_prefix_sum(size);
    const frontier_size before = lane == FL_WARP - 1 ? atomicAdd(&tally->found, through) : 0;
    return __shfl_sync(FL_ALL_LANES, before, FL_WARP - 1) + through - size;
}

/* The last block hands the size over, so that no atomic falls on memory that the host reads. */
__device__ __forceinline__ void frontier_hand_over(frontier_tally *tally, frontier_size *size) {
    __syncthreads();
    if (threadIdx.x == 0 && arrives_last(&tally->blocks_done, gridDim.x)) {
        *size = atomicExch(&tally->found, frontier_size{0});
    }
}

#endif
