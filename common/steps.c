/* The calls a workload makes from steps(). They track which side holds each buffer's contents, and
 * tell the policy when one changes sides. All work goes to the default stream, in order. */
#include "common/run.h"

#include "trace/clock.h"

static _Noreturn void misuse(const fl_run *run, const fl_buffer *buffer, const char *what) {
    fail("%s misuses '%s': %s", run->job->workload->name, buffer->name, what);
}

static void note(fl_run *run, move_outcome outcome) {
    if (outcome == MOVE_FINISHED) {
        run->settled_at = clock_ns();
        run->round_trips += run->launched;
        run->launched = false;
    }
    run->busy = outcome == MOVED_NOTHING ? run->busy : outcome == MOVE_QUEUED;
}

void run_wait(fl_run *run) {
    if (run->busy) {
        CUDA(cudaStreamSynchronize, NULL);
        note(run, MOVE_FINISHED);
    }
}

static void require_available(const fl_run *run, const fl_buffer *buffer, use purpose) {
    if (buffer->now.host_has_it) {
        misuse(run, buffer, "fl_host_done() has not been called");
    }
    if (purpose & USE_READ && !buffer->now.host_is_current && !buffer->now.device_is_current) {
        misuse(run, buffer, "it is read before anything has written it");
    }
}

static void hand_to_device(fl_run *run, fl_buffer *buffer, use purpose, bool overwritten) {
    placement *now = &buffer->now;
    require_available(run, buffer, purpose);
    if (purpose & USE_WRITE && buffer->role == FL_IN) {
        misuse(run, buffer, "the device writes it, but it is declared FL_IN");
    }
    if (now->last_user != ON_DEVICE && run->policy->to_device) {
        bool needs_data = now->host_is_current && !now->device_is_current && !overwritten;
        note(run, run->policy->to_device(buffer, needs_data));
    }
    now->last_user = ON_DEVICE;
    now->device_is_current = true;
    now->host_is_current &= !(purpose & USE_WRITE);
    now->holds_input &= !(purpose & USE_WRITE);
}

void run_request_on_host(fl_run *run, fl_buffer *buffer, use purpose) {
    placement *now = &buffer->now;
    require_available(run, buffer, purpose);
    if (buffer->role == FL_SCRATCH) {
        misuse(run, buffer, "the host uses it, but it is declared FL_SCRATCH");
    }
    if (now->last_user == ON_DEVICE && run->policy->to_host) {
        note(run, run->policy->to_host(buffer, purpose & USE_READ && !now->host_is_current));
    }
    now->last_user = ON_HOST;
    now->host_is_current = true;
    now->device_is_current &= !(purpose & USE_WRITE);
    now->holds_input &= !(purpose & USE_WRITE);
}

static void *host_turn(fl_run *run, fl_buffer *buffer, use purpose) {
    bool from_device = buffer->now.last_user == ON_DEVICE;
    run_request_on_host(run, buffer, purpose);
    /* With one memory for both sides, a kernel may still be using it. Without concurrent access,
     * any kernel at all keeps the host out. */
    bool one_memory = buffer->now.host == buffer->now.device;
    if (one_memory && (from_device || !run->device->concurrent_managed_access)) {
        run_wait(run);
    }
    buffer->now.host_has_it = true;
    return buffer->now.host;
}

const void *fl_host_read(fl_run *run, fl_buffer *buffer) {
    return host_turn(run, buffer, USE_READ);
}

void *fl_host_write(fl_run *run, fl_buffer *buffer) {
    return host_turn(run, buffer, USE_WRITE);
}

void *fl_host_update(fl_run *run, fl_buffer *buffer) {
    return host_turn(run, buffer, USE_UPDATE);
}

void fl_host_done(fl_run *run, fl_buffer *buffer) {
    if (!buffer->now.host_has_it) {
        misuse(run, buffer, "fl_host_done() without a read or write before it");
    }
    buffer->now.host_has_it = false;
}

static void *declare(fl_buffer *buffer, use purpose, fl_access access) {
    placement *now = &buffer->now;
    bool differs = now->declared != USE_NONE &&
                   (now->access.pattern != access.pattern || now->access.extent != access.extent ||
                    now->access.unit != access.unit);
    now->access = differs ? FL_SHARED : access;
    now->declared |= purpose;
    return now->device;
}

const void *fl_reads(fl_run *run, fl_buffer *buffer, fl_access access) {
    (void)run;
    return declare(buffer, USE_READ, access);
}

void *fl_writes(fl_run *run, fl_buffer *buffer, fl_access access) {
    if (access.pattern == FL_BY_ALL) {
        misuse(run, buffer, "FL_SHARED accumulates, so it goes with fl_updates()");
    }
    return declare(buffer, USE_WRITE, access);
}

void *fl_updates(fl_run *run, fl_buffer *buffer, fl_access access) {
    (void)run;
    return declare(buffer, USE_UPDATE, access);
}

/* Whether a launch over `items` replaces every element, so that the old ones need not travel. */
static bool is_overwritten(const fl_run *run, const fl_buffer *buffer, uint64_t items) {
    fl_access access = buffer->now.access;
    if (access.pattern != FL_BY_CHUNK) {
        return buffer->now.declared == USE_WRITE && access.pattern == FL_BY_ANY;
    }
    if (access.extent == 0 || items > fl_divide_up(buffer->count, access.extent)) {
        misuse(run, buffer, "the launch has more items than the buffer has elements or chunks");
    }
    return buffer->now.declared == USE_WRITE && items * access.extent >= buffer->count;
}

void fl_launch(fl_run *run, const fl_kernel *kernel, fl_shape shape, void *arguments,
               size_t bytes) {
    if (bytes != kernel->argument_bytes) {
        fail("%s takes %zu bytes of arguments, not %zu", kernel->name, kernel->argument_bytes,
             bytes);
    }
    for (size_t i = 0; i < run->job->buffers.count; i++) {
        fl_buffer *buffer = run->job->buffers.at[i];
        require_available(run, buffer, USE_NONE); /* no bracket may be open, used here or not */
        if (buffer->now.declared != USE_NONE) {
            hand_to_device(run, buffer, buffer->now.declared,
                           is_overwritten(run, buffer, shape.items));
            buffer->now.declared = USE_NONE;
        }
    }
    run_launch(run, kernel, shape, arguments);
}

void fl_clear(fl_run *run, fl_buffer *buffer) {
    hand_to_device(run, buffer, USE_WRITE, true);
    /* A driver may clear managed memory without a memset record. */
    trace_mark(buffer->name, EVENT_CALL);
    CUDA(cudaMemsetAsync, buffer->now.device, 0, buffer->bytes, NULL);
    run->busy = true;
}
