/* Checks everything that the GPU told the chain. */
#ifndef BN_VERIFY_H
#define BN_VERIFY_H

#include "chain.h"
#include "reference.h"

typedef struct {
    bn_reference *reference; /* NULL if the problem is too large for one */
    bn_key *passed;          /* the keys of the first repetition that passed */
    bool has_passed;
} bn_verifier;

void bn_verify(fl_job *job, bn_verifier *verifier, const bn_chain *chain);

#endif
