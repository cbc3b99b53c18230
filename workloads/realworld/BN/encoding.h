/* The problem in the form that bn_score reads: bit planes, lanes and a table of logarithms. */
#ifndef BN_ENCODING_H
#define BN_ENCODING_H

#include "BN.h"
#include "problem.h"

typedef struct {
    bn_model model;
    bn_lane lanes[BN_MAX_NODES][BN_LANES];
    uint32_t groups, quads, plane_count, rising_rows, rising_width;
} bn_encoding;

void bn_plan_encoding(const bn_problem *problem, bn_encoding *encoding);
void bn_encode_planes(const bn_problem *problem, const bn_encoding *encoding, uint4 *planes);
void bn_encode_log_rising(const bn_problem *problem, const bn_encoding *encoding, double *table);

#endif
