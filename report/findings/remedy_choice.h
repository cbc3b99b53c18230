/* What to do about a finding, and where. It depends on whether the cost recurs. */
#ifndef FAULTLINE_REPORT_FINDINGS_REMEDY_CHOICE_H
#define FAULTLINE_REPORT_FINDINGS_REMEDY_CHOICE_H

#include "report/findings/findings.h"

typedef enum {
    PIN_ONCE,
    PIN_IF_REUSED,
    BATCH_COPIES,
    OVERLAP_COPIES,
    ALLOCATE_ONCE,
    PREFETCH_ONCE_TO_DEVICE,
    PREFETCH_ONCE_TO_HOST,
    PREFETCH_EACH_PART_TO_DEVICE,
    PREFETCH_EACH_PART_TO_HOST,
    COPY_SHARED_VALUES,
    MOVE_HOST_STEP,
    REMOVE_SYNC,
    WORK_IN_TILES,
    STOP_MIGRATING,
    KEEP_GPU_BUSY,
    REMEDY_COUNT
} remedy_id;

remedy_id remedy_for(const finding *one);
const char *remedy_text(remedy_id which);

/* What tells this remedy from the others for its finding, as in ", repeated"; or "". */
const char *remedy_condition(remedy_id which);

#endif
