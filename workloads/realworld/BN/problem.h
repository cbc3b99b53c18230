/* The data, the score and the limit on parents: what is to be searched. */
#ifndef BN_PROBLEM_H
#define BN_PROBLEM_H

#include "data.h"

typedef struct {
    bn_data data;
    double iss; /* BDeu's imaginary sample size; 0 for K2 */
    uint32_t max_parents;
    bn_numbering numbering;
    uint64_t set_count;   /* sets of at most max_parents nodes */
    uint32_t number_bits; /* that a key gives to a set's number */
} bn_problem;

/* Fills in the rest from the data and max_parents. Refuses a table that is too large to number. */
void bn_number_sets(bn_problem *problem);

#endif
