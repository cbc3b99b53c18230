/* Reads a stored trace an event at a time. faultline writes each in order of time. */
#ifndef FAULTLINE_REPLAY_H
#define FAULTLINE_REPLAY_H

#include "report/call_site.h"
#include "report/happening.h"
#include "report/names.h"
#include "report/scanner.h"

typedef struct {
    name_table names; /* of buffers, frames and streams; NO_NAME is "" */
    name_table tracks;
    LIST(uint32_t) stream_of_track;
    LIST(frame_owner) owner_of_frame;
    bool of_the_suite;
    uint32_t launch_site; /* the latest */
    scanner file;
    bool has_events;
} replay;

replay replay_open(const char *path, bool of_the_suite);

/* Passes over what no finding depends on. False at the end. */
bool replay_next(replay *trace, happening *event);
void replay_close(replay *trace);

#endif
