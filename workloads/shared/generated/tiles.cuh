/* The skeletons for neighbourhoods, chunks and partial ranges. A block takes a tile of up to three
 * parallel loops, an iteration a thread, and stages the window of each input that the tile reads.
 */
#ifndef GENERATED_TILES_CUH
#define GENERATED_TILES_CUH

#include "views.cuh"

struct gen_tile {
    int64_t corner[4]; /* its first iteration of each parallel loop, and of the sweep */
    char *staged;
};

struct gen_point {
    int64_t n[3]; /* for a thread that is not active, the nearest iteration that exists */
    bool active;
};

/* One dimension of a window: `Size` subscripts, from Low plus a step for each loop's iteration. */
template <int64_t Extent, uint32_t Size, int64_t Low, int64_t... Step>
struct gen_side {
    static constexpr int64_t EXTENT = Extent;
    static constexpr uint32_t SIZE = Size;

    static GEN_INLINE int64_t origin(const gen_tile &tile) {
        int64_t subscript = Low;
        uint32_t loop = 0;
        ((subscript += Step * tile.corner[loop++]), ...);
        return subscript;
    }
};

template <typename T>
struct gen_staged {
    const T *window;
    int64_t origin;

    GEN_INLINE const T &operator[](int64_t index) const {
        return window[static_cast<int32_t>(index - origin)];
    }
};

/* It lies `Offset` bytes into each stage. */
template <typename T, uint32_t Offset, typename... Side>
struct gen_window {
    template <bool Async>
    static GEN_INLINE void stage(const T *array, const gen_tile &tile) {
        constexpr uint32_t CELLS = (Side::SIZE * ...);
        for (uint32_t cell = threadIdx.x; cell < CELLS; cell += blockDim.x) {
            uint32_t pitch = CELLS;
            int64_t subscript = 0;
            int64_t element = 0;
            bool exists = true;
            ((pitch /= Side::SIZE, subscript = Side::origin(tile) + cell / pitch % Side::SIZE,
              exists &= subscript >= 0 && subscript < Side::EXTENT,
              element = element * Side::EXTENT + subscript),
             ...);
            if (exists) {
                fl_stage<Async>(reinterpret_cast<T *>(tile.staged + Offset) + cell,
                                array + element);
            }
        }
    }

    static GEN_INLINE auto view(const gen_tile &tile) {
        int64_t origin = 0;
        ((origin = origin * Side::SIZE + Side::origin(tile)), ...);
        return gen_array<Side::SIZE...>(
            gen_staged<T>{reinterpret_cast<const T *>(tile.staged + Offset), origin});
    }
};

/* A loop of `Count` iterations, in tiles of `Tile`. */
template <int64_t Count, uint32_t Tile>
struct gen_loop {
    static constexpr int64_t COUNT = Count, TILES = (Count + Tile - 1) / Tile;
    static constexpr uint32_t TILE = Tile;
};

/* Iteration n of the outer loop is item n + Shift, and a block does `Steps` tiles along it. The
 * grid's other two dimensions together count the tiles of the other loops. */
template <typename Outer, typename Middle, typename Inner, int64_t Steps, int64_t Shift,
          uint32_t StageBytes>
struct gen_tiles {
    static GEN_INLINE gen_tile tile(fl_work work, uint64_t step) {
        const int64_t across = int64_t{blockIdx.z} * gridDim.y + blockIdx.y;
        const auto item =
            static_cast<int64_t>(work.first + (blockIdx.x * Steps + step) * Outer::TILE);
        return {{item - Shift, across / Inner::TILES * Middle::TILE,
                 across % Inner::TILES * Inner::TILE, 0},
                nullptr};
    }

    static GEN_INLINE bool is_empty(fl_work work, const gen_tile &at) {
        return at.corner[0] + Outer::TILE <= 0 || at.corner[1] >= Middle::COUNT ||
               at.corner[0] + Shift >= static_cast<int64_t>(work.end);
    }

    static GEN_INLINE gen_point point(fl_work work, const gen_tile &at) {
        gen_point thread = {{at.corner[0] + threadIdx.x / (Middle::TILE * Inner::TILE),
                             at.corner[1] + threadIdx.x / Inner::TILE % Middle::TILE,
                             at.corner[2] + threadIdx.x % Inner::TILE},
                            true};
        const int64_t ends[] = {static_cast<int64_t>(work.end) - Shift, Middle::COUNT,
                                Inner::COUNT};
        FL_UNROLL
        for (uint32_t loop = 0; loop < 3; loop++) {
            const int64_t n = thread.n[loop];
            thread.n[loop] = n < 0 ? 0 : n < ends[loop] ? n : ends[loop] - 1;
            thread.active &= thread.n[loop] == n;
        }
        return thread;
    }

    /* load(tile) stages the windows, and body(tile, point) is one iteration. */
    template <bool Async, typename Load, typename Body>
    static GEN_INLINE void run(fl_work work, Load load, Body body) {
        through<Async>(
            work, Steps, [&](uint64_t step) { return tile(work, step); }, load,
            [&](const gen_tile &at) {
                const gen_point thread = point(work, at);
                if (thread.active) {
                    body(at, thread);
                }
            });
    }

    /* An inner loop that every thread of the block goes through, with its windows staged a tile of
     * `Sweep` at a time. body(tile, n) is its iteration n. */
    template <bool Async, typename Sweep, typename Load, typename Body>
    static GEN_INLINE void sweep(fl_work work, Load load, Body body) {
        const auto locate = [&](uint64_t step) {
            gen_tile at = tile(work, 0);
            at.corner[3] = static_cast<int64_t>(step * Sweep::TILE);
            return at;
        };
        through<Async>(work, Sweep::TILES, locate, load, [&](const gen_tile &at) {
            const int64_t left = Sweep::COUNT - at.corner[3];
            const uint32_t count = left < Sweep::TILE ? static_cast<uint32_t>(left) : Sweep::TILE;
            for (uint32_t n = 0; n < count; n++) {
                body(at, at.corner[3] + n);
            }
        });
    }

  private:
    template <bool Async, typename Locate, typename Load, typename Use>
    static GEN_INLINE void through(fl_work work, uint64_t steps, Locate locate, Load load,
                                   Use use) {
        const auto visit = [&](uint64_t step, uint32_t stage, auto act) {
            gen_tile at = locate(step);
            at.staged = fl_shared<char>() + stage * StageBytes;
            if (!is_empty(work, at)) {
                act(at);
            }
        };
        auto tiles = fl_start_pipeline<Async>(
            work, steps, [&](uint64_t step, uint32_t stage) { visit(step, stage, load); });
        for (uint64_t step = 0; step < steps; step++) {
            const uint32_t stage = tiles.next();
            barrier();
            visit(step, stage, use);
            barrier();
        }
    }

    static GEN_INLINE void barrier() {
        if constexpr (StageBytes > 0) {
            __syncthreads();
        }
    }
};

#endif
