/* Parent sets and their scores, as the host and the kernels both see them. */
#ifndef BN_SETS_H
#define BN_SETS_H

#include "common/kernel.h"

#include <string.h>

enum { BN_MAX_NODES = 255, BN_MAX_PARENTS = 8, BN_MAX_LEVELS = 64, BN_MAX_SAMPLES = 1 << 24 };

/* One byte a member, holding its node + 1, smallest in the lowest byte. */
typedef uint64_t bn_set;

FL_INLINE uint32_t bn_first_member(bn_set set) {
    return (uint32_t)(set & 0xFF) - 1;
}

/* Sets of all the nodes are numbered by size, and within a size in colexicographic order, so that
 * neighbouring sets share their largest members. */
typedef struct {
    uint64_t choose[BN_MAX_PARENTS + 2][BN_MAX_NODES + 1]; /* choose[k][n] is C(n, k) */
    uint32_t nodes;
} bn_numbering;

FL_INLINE bn_set bn_set_numbered(const bn_numbering *numbering, uint64_t number) {
    uint32_t size = 0;
    while (number >= numbering->choose[size][numbering->nodes]) {
        number -= numbering->choose[size++][numbering->nodes];
    }
    bn_set set = 0;
    for (; size > 0; size--) {
        uint32_t member = 0; /* the largest with C(member, size) <= number */
        for (uint32_t bit = (BN_MAX_NODES + 1) / 2; bit > 0; bit /= 2) {
            member |= numbering->choose[size][member | bit] <= number ? bit : 0;
        }
        number -= numbering->choose[size][member];
        set = set << 8 | (member + 1);
    }
    return set;
}

/* A local score and the number of its parent set in one word, so that the best of many is a plain
 * integer minimum, and ties go to the smaller set whatever order the GPU works in.
 *
 * The cost, which is minus the score, lies in [0, 2^32). So 1 + cost needs 5 of a double's 12
 * leading bits, and 59 - number_bits bits of its mantissa survive: 41 for 50 nodes and 4 parents.
 */
typedef unsigned long long bn_key; /* the type that CUDA's 64-bit atomics take */

enum { BN_SPARE_BITS = 7, BN_KEY_PRECISION = 52 + BN_SPARE_BITS };
#define BN_BITS_OF_ONE UINT64_C(0x3FF0000000000000)

FL_INLINE bn_key bn_make_key(double cost, uint64_t number, uint32_t number_bits) {
    double shifted = 1 + (cost < 0 ? 0 : cost);
    uint64_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    return (bits - BN_BITS_OF_ONE) << BN_SPARE_BITS >> number_bits << number_bits | number;
}

FL_INLINE uint64_t bn_key_number(bn_key key, uint32_t number_bits) {
    return key & ((UINT64_C(1) << number_bits) - 1);
}

FL_INLINE double bn_key_cost(bn_key key, uint32_t number_bits) {
    uint64_t bits = (key >> number_bits << number_bits >> BN_SPARE_BITS) + BN_BITS_OF_ONE;
    double shifted = 0;
    memcpy(&shifted, &bits, sizeof bits);
    return shifted - 1;
}

#endif
