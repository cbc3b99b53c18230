/* lud's matrix, and the check of its factors by the residual A - L U. */
#ifndef LUD_RESIDUAL_H
#define LUD_RESIDUAL_H

#include "common/workload.h"

typedef struct lud_residual lud_residual;

/* For plan(). The matrix has `n` rows, and is padded to `order` with the identity. */
lud_residual *lud_residual_plan(fl_job *job, uint64_t n, uint64_t order);

/* Fills in the matrix. The check's tolerances hold for this kind of matrix only. */
void lud_residual_prepare(fl_job *job, lud_residual *r, float *matrix);

/* `factors` holds U, and below it L without its unit diagonal. */
void lud_residual_check(fl_job *job, lud_residual *r, const float *factors);

#endif
