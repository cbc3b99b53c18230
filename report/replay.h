/* Reads a stored trace once, and gives its events back a process at a time, in order of time. */
#ifndef FAULTLINE_REPLAY_H
#define FAULTLINE_REPLAY_H

#include "report/call_site.h"
#include "report/names.h"
#include "report/sorter.h"

typedef struct {
    name_table names; /* of buffers, frames and streams; NO_NAME is "" */
    name_table tracks;
    LIST(uint32_t) stream_of_track;
    LIST(frame_owner) owner_of_frame;
    bool of_the_suite;
    uint32_t launch_site; /* the latest */
    sorter events;
} replay;

replay replay_open(const char *path, bool of_the_suite);
bool replay_next(replay *trace, happening *event);
void replay_close(replay *trace);

#endif
