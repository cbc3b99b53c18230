/* The element-wise skeleton. A thread takes `Width` neighbouring elements of each array at once, up
 * to 16 bytes, which keeps the memory system full. It reads only what it staged: no barriers. */
#ifndef GENERATED_STREAM_CUH
#define GENERATED_STREAM_CUH

#include "views.cuh"

/* Item n uses element n + offset, and the offset is a multiple of the width. */
template <typename T, bool Reads, bool Writes>
struct gen_operand {
    T *array;
    int64_t offset;
};

template <typename T>
GEN_INLINE gen_operand<const T, true, false> gen_in(const T *array, int64_t offset) {
    return {array, offset};
}

template <typename T>
GEN_INLINE gen_operand<T, false, true> gen_out(T *array, int64_t offset) {
    return {array, offset};
}

template <typename T>
GEN_INLINE gen_operand<T, true, true> gen_inout(T *array, int64_t offset) {
    return {array, offset};
}

/* One thread's elements of an operand. A stage holds `Tile` of these for each one that is read. */
template <uint32_t Width, uint32_t Tile, typename T, bool Reads, bool Writes>
struct gen_vector {
    static constexpr uint32_t BYTES = Width * sizeof(T);
    using word =
        std::conditional_t<BYTES == 4, uint32_t, std::conditional_t<BYTES == 8, uint2, uint4>>;
    static constexpr uint32_t WORDS = BYTES / sizeof(word);
    static constexpr uint32_t STAGED_BYTES = Reads ? Tile * BYTES : 0;

    gen_operand<T, Reads, Writes> operand;
    std::remove_const_t<T> values[Width];

    GEN_INLINE T *at(int64_t item) const {
        return operand.array + (item + operand.offset);
    }

    template <bool Async>
    GEN_INLINE void stage(char *&area, uint32_t slot, int64_t item) const {
        FL_UNROLL
        for (uint32_t w = 0; Reads && w < WORDS; w++) {
            fl_stage<Async>(reinterpret_cast<word *>(area) + w * Tile + slot,
                            reinterpret_cast<const word *>(at(item)) + w);
        }
        area += STAGED_BYTES;
    }

    GEN_INLINE void fetch(char *&area, uint32_t slot) {
        if constexpr (Reads) {
            word words[WORDS];
            FL_UNROLL
            for (uint32_t w = 0; w < WORDS; w++) {
                words[w] = reinterpret_cast<const word *>(area)[w * Tile + slot];
            }
            memcpy(values, words, BYTES);
        }
        area += STAGED_BYTES;
    }

    GEN_INLINE void store(int64_t item) const {
        if constexpr (Writes) {
            word words[WORDS];
            memcpy(words, values, BYTES);
            FL_UNROLL
            for (uint32_t w = 0; w < WORDS; w++) {
#ifdef __CUDACC__ /* nvcc splits a plain assignment into a store for each element */
                __stwb(reinterpret_cast<word *>(at(item)) + w, words[w]);
#else
                reinterpret_cast<word *>(at(item))[w] = words[w];
#endif
            }
        }
    }
};

/* Iteration n is item n + Shift. A block does `Steps` tiles of Threads * Vectors * Width items. */
template <uint32_t Threads, uint32_t Vectors, uint32_t Width, int64_t Steps, int64_t Shift>
struct gen_stream {
    static constexpr uint32_t TILE = Threads * Vectors;

    /* body(n, element...) is one iteration, with its element of each operand. */
    template <bool Async, typename Body, typename... T, bool... Reads, bool... Writes>
    static GEN_INLINE void run(fl_work work, Body body, gen_operand<T, Reads, Writes>... operands) {
        run_vectors<Async>(work, body, gen_vector<Width, TILE, T, Reads, Writes>{operands, {}}...);
    }

  private:
    template <bool Async, typename Body, typename... Vector>
    static GEN_INLINE void run_vectors(fl_work work, Body body, Vector... vectors) {
        constexpr uint32_t STAGE_BYTES = (Vector::STAGED_BYTES + ...);
        const auto first = static_cast<int64_t>(work.first);
        const auto end = static_cast<int64_t>(work.end);
        const int64_t begin = first < Shift ? Shift : first;
        const int64_t start = first + blockIdx.x * Steps * TILE * Width;

        const auto each_whole_vector = [&](uint64_t step, uint32_t stage, auto act) {
            FL_UNROLL
            for (uint32_t v = 0; v < Vectors; v++) {
                const uint32_t slot = v * Threads + threadIdx.x;
                const int64_t item = start + static_cast<int64_t>(step * TILE + slot) * Width;
                if ((Shift == 0 || item >= begin) && item + Width <= end) {
                    act(fl_shared<char>() + stage * STAGE_BYTES, slot, item);
                }
            }
        };
        auto tiles = fl_start_pipeline<Async>(work, Steps, [&](uint64_t step, uint32_t stage) {
            each_whole_vector(step, stage, [&](char *area, uint32_t slot, int64_t item) {
                (vectors.template stage<Async>(area, slot, item), ...);
            });
        });
        for (uint64_t step = 0; step < Steps; step++) {
            each_whole_vector(step, tiles.next(), [&](char *area, uint32_t slot, int64_t item) {
                (vectors.fetch(area, slot), ...);
                FL_UNROLL
                for (uint32_t lane = 0; lane < Width; lane++) {
                    body(item + lane - Shift, vectors.values[lane]...);
                }
                (vectors.store(item), ...);
            });
        }

        /* The items before the first whole vector and after the last, a thread each. */
        if (blockIdx.x == 0 && threadIdx.x < 2 * Width) {
            const int64_t head_end = (begin + Width - 1) / Width * Width;
            const bool in_head = threadIdx.x < Width;
            const int64_t item = (in_head ? begin : end / Width * Width) + threadIdx.x % Width;
            if (item < end && in_head == (item < head_end)) {
                body(item - Shift, *vectors.at(item)...);
            }
        }
    }
};

#endif
