#include "common/predict.h"

#include <math.h>

prediction predict_job(fl_job *job, const variant *which, const json_t *ceilings, bool traced) {
    (void)job, (void)which, (void)ceilings, (void)traced;
    return (prediction){NAN, NAN, "there is no model of this policy"};
}
