/* What the driver asks of one of a case's processes. */
#ifndef FAULTLINE_STORE_PROCESS_REQUEST_H
#define FAULTLINE_STORE_PROCESS_REQUEST_H

#include "lib/str.h"

#include <jansson.h>

typedef struct {
    string_list variants;
    string_list
        warmed_up; /* those of them that start with a poisoned repetition and the warm-ups */
    string_list close_when_reused; /* those whose steady rounds are worth interleaving */
    uint64_t process;              /* its number, which seeds the order of the variants */
    uint64_t warm_ups;
    bool long_runs_warm_up; /* where repetitions are long, the poisoned one is warm-up enough */
    uint64_t min_reps, max_reps; /* in between, until precise or until the budget is spent */
    uint64_t budget_ms;
    uint64_t min_steady_rounds, max_steady_rounds; /* in each repetition; 0 for none */
    bool traced, warm;
    bool writes_files; /* and gives the answers; the case's first process does */
} process_request;

json_t *process_request_to_json(const process_request *request);

/* Its strings are those of `message`. */
process_request process_request_from_json(json_t *message);

#endif
