/* A block marches down a band of rows, a tile of them at a time, and each thread owns one quad of
 * every row. What a thread needs of earlier rows stays in its registers, so a row is staged once.
 *
 * Addresses are clamped and never tested. That gives the edges their values, and leaves a thread's
 * loads free of branches, so that ordinary ones are all in flight together. */
#ifndef STENCIL_MARCH_CUH
#define STENCIL_MARCH_CUH

#include "common/kernel.cuh"
#include "layout.h"

/* Four results, or a thread's own cells. */
struct stencil_quad {
    float at[STENCIL_QUAD];
};

/* A thread's own cells, from at[1], with one cell before them and two after. At the end of a row
 * the second of those is some other cell of the row. */
struct stencil_row {
    float at[STENCIL_QUAD + 3];
};

__device__ __forceinline__ uint32_t stencil_clamp(int32_t index, uint32_t least, uint32_t most) {
    return min(static_cast<uint32_t>(max(index, static_cast<int32_t>(least))), most);
}

/* One thread's column of quads. */
class stencil_lane {
  public:
    __device__ __forceinline__ stencil_lane(const stencil_grid &grid, uint32_t quad)
        : quad_(quad), quads_(grid.quads),
          cells_(static_cast<int32_t>(grid.columns - quad * STENCIL_QUAD)),
          before_(quad > 0 ? -1 : 0), after_(quad + 1 < quads_ ? STENCIL_QUAD : STENCIL_QUAD - 1) {}

    __device__ __forceinline__ bool is_inside() const {
        return cells_ > 0;
    }

    /* `own` is this thread's quad in a staged row. */
    __device__ __forceinline__ stencil_row read(const float4 *own) const {
        const float4 quad = *own;
        const auto *cells = reinterpret_cast<const float *>(own);
        return {{cells[before_], quad.x, quad.y, quad.z, quad.w, cells[after_],
                 cells[STENCIL_QUAD + 1]}};
    }

    template <typename Row>
    __device__ __forceinline__ void write(float *values, Row row, stencil_quad quad) const {
        FL_UNROLL
        for (int32_t i = 1; i < STENCIL_QUAD; i++) {
            quad.at[i] = i < cells_ ? quad.at[i] : quad.at[i - 1];
        }
        (reinterpret_cast<float4 *>(values) + quad_)[static_cast<uint64_t>(row) * quads_] =
            make_float4(quad.at[0], quad.at[1], quad.at[2], quad.at[3]);
    }

  private:
    uint32_t quad_, quads_;
    int32_t cells_; /* from here to the end of the row */
    int32_t before_, after_;
};

/* `sum` plus three neighbouring cells of `row`, from at[first], each times its weight. */
__device__ __forceinline__ float stencil_taps(const float (&weights)[3], const stencil_row &row,
                                              uint32_t first, float sum) {
    FL_UNROLL
    for (uint32_t i = 0; i < 3; i++) {
        sum = fmaf(weights[i], row.at[first + i], sum);
    }
    return sum;
}

/* A copy to shared memory in two halves. An ordinary load starts in the first, before the barrier
 * that frees the stage. Without a barrier there, the compiler saves registers by waiting for some
 * loads before it issues the rest. */
template <bool Async>
class stencil_fetch {
  public:
    __device__ __forceinline__ void start(const float4 *global) {
        global_ = global;
        if constexpr (!Async) {
            loaded_ = *global;
        }
    }

    __device__ __forceinline__ void stage(float4 *shared) const {
        fl_stage<Async>(shared, Async ? global_ : &loaded_);
    }

  private:
    const float4 *global_ = nullptr;
    float4 loaded_{};
};

/* The barrier after which a stage may be overwritten, whose place depends on the mode. */
template <bool Here>
__device__ __forceinline__ void stencil_free_stage_if() {
    if constexpr (Here) {
        __syncthreads();
    }
}

struct stencil_arrays {
    const float *in;
    float *out;
    const float *source; /* read cell by cell, without neighbours; only if Sources is 1 */
};

/* A result depends on one row above it and `Below` rows below. `advance(row, source)` is given each
 * row of `in` in turn, and returns the results for `Below` rows earlier, to which `source` belongs.
 * What it returns before it has seen enough rows is dropped. `written(row, quad)` sees the rest. */
template <bool Async, uint32_t TileRows, uint32_t Below, uint32_t Sources, typename Advance,
          typename Written>
__device__ __forceinline__ void stencil_march(fl_work work, const stencil_grid &grid,
                                              stencil_arrays arrays, Advance advance,
                                              Written written) {
    const uint32_t first = static_cast<uint32_t>(work.first) + blockIdx.y * grid.band;
    const uint32_t rows = min(grid.band, static_cast<uint32_t>(work.end) - first);
    const uint32_t last_read = min(first + rows + Below, grid.rows) - 1;
    const uint32_t tile_count = (1 + rows + Below + TileRows - 1) / TileRows;
    const uint32_t width = blockDim.x + 2;
    const uint32_t stage_quads = stencil_stage_quads(blockDim.x, TileRows, Sources);
    const uint32_t left = blockIdx.x * blockDim.x;
    const uint32_t quad = min(left + threadIdx.x, grid.quads - 1);

    /* The first threads also fetch the quads at the two ends of each row. */
    const uint32_t end_row = min(threadIdx.x / 2, TileRows - 1);
    const uint32_t end_slot = threadIdx.x % 2 * (width - 1);
    const uint32_t end_quad =
        stencil_clamp(static_cast<int32_t>(left + end_slot) - 1, 0, grid.quads - 1);

    const auto at = [&](const float *values, uint32_t row, uint32_t column) {
        return reinterpret_cast<const float4 *>(values) + column +
               static_cast<uint64_t>(row) * grid.quads;
    };
    const auto source_slot = [&](uint32_t row) {
        return TileRows * width + row * blockDim.x + threadIdx.x;
    };
    auto tiles = fl_start_pipeline<Async>(work, tile_count, [&](uint64_t tile, uint32_t stage) {
        float4 *staged = &fl_shared<float4>()[static_cast<size_t>(stage * stage_quads)];
        const auto row = [&](uint32_t i) {
            return static_cast<int32_t>(first + static_cast<uint32_t>(tile) * TileRows + i) - 1;
        };
        stencil_fetch<Async> own[TileRows];
        stencil_fetch<Async> sources[TileRows];
        stencil_fetch<Async> end;
        end.start(at(arrays.in, stencil_clamp(row(end_row), 0, last_read), end_quad));
        FL_UNROLL
        for (uint32_t i = 0; i < TileRows; i++) {
            own[i].start(at(arrays.in, stencil_clamp(row(i), 0, last_read), quad));
            if constexpr (Sources > 0) {
                const uint32_t own_row = stencil_clamp(row(i - Below), first, first + rows - 1);
                sources[i].start(at(arrays.source, own_row, quad));
            }
        }
        stencil_free_stage_if<!Async>();
        FL_UNROLL
        for (uint32_t i = 0; i < TileRows; i++) {
            own[i].stage(&staged[i * width + threadIdx.x + 1]);
            if constexpr (Sources > 0) {
                sources[i].stage(&staged[source_slot(i)]);
            }
        }
        if (threadIdx.x < 2 * TileRows) {
            end.stage(&staged[end_row * width + end_slot]);
        }
    });

    const stencil_lane lane(grid, left + threadIdx.x);
    const uint32_t rows_to_write = lane.is_inside() ? rows : 0;
    for (uint32_t tile = 0; tile < tile_count; tile++) {
        const float4 *staged =
            &fl_shared<float4>()[static_cast<size_t>(tiles.next() * stage_quads)];
        __syncthreads();
        FL_UNROLL
        for (uint32_t i = 0; i < TileRows; i++) {
            const float4 source = Sources > 0 ? staged[source_slot(i)] : float4{};
            const stencil_quad results =
                advance(lane.read(&staged[i * width + threadIdx.x + 1]),
                        stencil_quad{{source.x, source.y, source.z, source.w}});
            const uint32_t row = tile * TileRows + i - 1 - Below; /* wraps above the band */
            if (row < rows_to_write) {
                lane.write(arrays.out, first + row, results);
                written(first + row, results);
            }
        }
        stencil_free_stage_if<Async>();
    }
}

template <bool Async, uint32_t TileRows, uint32_t Below, uint32_t Sources, typename Advance>
__device__ __forceinline__ void stencil_march(fl_work work, const stencil_grid &grid,
                                              stencil_arrays arrays, Advance advance) {
    stencil_march<Async, TileRows, Below, Sources>(work, grid, arrays, advance,
                                                   [](uint32_t, const stencil_quad &) {});
}

#endif
