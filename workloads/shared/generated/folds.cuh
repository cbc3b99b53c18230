/* Shared outputs: reductions and histograms. Partial results are kept as near the thread as they
 * fit, in a register or in shared memory, and reach global memory by atomic operations. */
#ifndef GENERATED_FOLDS_CUH
#define GENERATED_FOLDS_CUH

#include "views.cuh"

enum class gen_by { add, multiply, least, most, bit_and, bit_or, bit_xor };

template <gen_by By, typename T>
struct gen_fold {
    static GEN_INLINE T identity() {
        if constexpr (By != gen_by::least && By != gen_by::most) {
            return static_cast<T>(By == gen_by::multiply ? 1 : By == gen_by::bit_and ? -1 : 0);
        } else if constexpr (std::is_floating_point_v<T>) {
            return static_cast<T>(By == gen_by::least ? INFINITY : -INFINITY);
        } else {
            constexpr uint64_t HIGHEST = ~uint64_t{0} >> (64 - 8 * sizeof(T) + std::is_signed_v<T>);
            return static_cast<T>(By == gen_by::least   ? HIGHEST
                                  : std::is_signed_v<T> ? ~HIGHEST
                                                        : 0);
        }
    }

    static GEN_INLINE T of(T a, T b) {
        if constexpr (By == gen_by::add || By == gen_by::multiply) {
            return static_cast<T>(By == gen_by::add ? a + b : a * b);
        } else if constexpr (By == gen_by::least || By == gen_by::most) {
            return (By == gen_by::least ? b < a : b > a) ? b : a;
        } else {
            return static_cast<T>(By == gen_by::bit_and  ? a & b
                                  : By == gen_by::bit_or ? a | b
                                                         : a ^ b);
        }
    }

    static GEN_INLINE void into(T *element, T value) {
        if (value == identity()) {
            return;
        }
        if constexpr (By == gen_by::add && std::is_floating_point_v<T>) {
            atomicAdd(element, value);
        } else if constexpr (By == gen_by::add && sizeof(T) >= 4) {
            atomicAdd(reinterpret_cast<word *>(element), static_cast<word>(value));
        } else {
            swap_in(element, value);
        }
    }

  private:
    using word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

    /* Atomics work on whole words, of which a char or a short is a part. */
    static GEN_INLINE void swap_in(T *element, T value) {
        const uint32_t byte = reinterpret_cast<uintptr_t>(element) % sizeof(word);
        auto *whole = reinterpret_cast<word *>(reinterpret_cast<char *>(element) - byte);
        for (word seen = *whole, assumed = ~seen; seen != assumed;) {
            assumed = seen;
            const word before = assumed >> 8 * byte;
            word after = before;
            T part;
            memcpy(&part, &before, sizeof part);
            part = of(part, value);
            memcpy(&after, &part, sizeof part);
            seen = atomicCAS(whole, assumed, assumed ^ (before ^ after) << 8 * byte);
        }
    }
};

/* One element, of which each thread has its own copy. */
template <gen_by By, typename T>
struct gen_total {
    using fold = gen_fold<By, T>;
    T value = fold::identity();

    /* Every thread of the block calls this. */
    GEN_INLINE void finish(T *element) {
        __shared__ T of_warps[FL_WARP];
        for (int lanes = FL_WARP / 2; lanes > 0; lanes /= 2) {
            value = fold::of(value, static_cast<T>(__shfl_xor_sync(~0U, +value, lanes)));
        }
        if (threadIdx.x % FL_WARP == 0) {
            of_warps[threadIdx.x / FL_WARP] = value;
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            for (uint32_t warp = 1; warp < blockDim.x / FL_WARP; warp++) {
                value = fold::of(value, of_warps[warp]);
            }
            fold::into(element, value);
        }
        __syncthreads();
    }
};

/* An element of a histogram. It reads as the identity, and what is written to it is folded in, so
 * h[b]++, h[b] = h[b] + w and `if (v > h[b]) h[b] = v` all do what they would on their own. */
template <gen_by By, typename T>
struct gen_bin {
    using fold = gen_fold<By, T>;
    T *element;

    GEN_INLINE operator T() const {
        return fold::identity();
    }
    GEN_INLINE void operator=(T value) const {
        fold::into(element, value);
    }
    GEN_INLINE void operator+=(T value) const {
        *this = value;
    }
    GEN_INLINE void operator-=(T value) const {
        *this = static_cast<T>(0 - value);
    }
    GEN_INLINE void operator*=(T value) const {
        *this = value;
    }
    GEN_INLINE void operator&=(T value) const {
        *this = value;
    }
    GEN_INLINE void operator|=(T value) const {
        *this = value;
    }
    GEN_INLINE void operator^=(T value) const {
        *this = value;
    }
    GEN_INLINE void operator++() const {
        *this += 1;
    }
    GEN_INLINE void operator--() const {
        *this -= 1;
    }
    GEN_INLINE void operator++(int) const {
        *this += 1;
    }
    GEN_INLINE void operator--(int) const {
        *this -= 1;
    }
};

template <gen_by By, typename T>
struct gen_bins {
    T *elements;

    GEN_INLINE gen_bin<By, T> operator[](int64_t index) const {
        return {elements + index};
    }
};

/* A block's own copy of a histogram, for shared memory. Every thread calls both functions. */
template <gen_by By, typename T, uint32_t Count>
struct gen_block_bins {
    alignas(8) T elements[Count];

    GEN_INLINE gen_bins<By, T> start() {
        for (uint32_t i = threadIdx.x; i < Count; i += blockDim.x) {
            elements[i] = gen_fold<By, T>::identity();
        }
        __syncthreads();
        return {elements};
    }

    GEN_INLINE void finish(T *histogram) {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < Count; i += blockDim.x) {
            gen_fold<By, T>::into(histogram + i, elements[i]);
        }
    }
};

#endif
