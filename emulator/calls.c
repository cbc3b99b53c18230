/* Entry to and exit from every runtime call: the lock, errors, and the call's CUPTI record. */
#include "emulator/emulator.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static uint32_t calls_made;
static bool has_context;
static cudaError_t sticky_error;

void device_lock(void) {
    pthread_mutex_lock(&lock);
}

void device_unlock(void) {
    pthread_mutex_unlock(&lock);
}

bool driver_started(void) {
    return calls_made > 0;
}

bool context_created(void) {
    return has_context;
}

uint32_t current_correlation(void) {
    return calls_made;
}

void poison_context(cudaError_t error) {
    sticky_error = error;
}

api_call call_enter(CUpti_CallbackId id, bool needs_context) {
    device_lock();
    api_call call = {.id = id, .correlation = ++calls_made, .start = timestamp()};
    if (calls_made == settings()->fail_call) {
        call.error = cudaErrorUnknown;
    } else if (needs_context) {
        has_context = true;
        call.error = sticky_error;
    }
    return call;
}

cudaError_t call_leave(const api_call *call, cudaError_t result) {
    record_call(call, result);
    device_unlock();
    return result;
}

/* Runs after the program's own exit handlers. */
__attribute__((destructor)) static void report_leaks(void) {
    size_t allocations = 0;
    for (const allocation *memory = first_allocation(); memory; memory = memory->next) {
        allocations++;
    }
    if (allocations + streams_alive() + events_alive() > 0 && settings()->report_leaks) {
        say("emulator: leaked %zu allocations, %zu streams and %zu events", allocations,
            streams_alive(), events_alive());
    }
}

static const struct error_text {
    cudaError_t error;
    const char *name, *meaning;
} error_texts[] = {
#define ERROR(error, meaning)                                                                      \
    { error, #error, meaning }
    ERROR(cudaErrorUnknown, "unknown error"),
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "an argument is not valid"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInvalidConfiguration, "the launch shape is not valid"),
    ERROR(cudaErrorInvalidMemcpyDirection, "the copy's direction is not valid"),
    ERROR(cudaErrorInvalidDevice, "no such device, or it cannot do this"),
    ERROR(cudaErrorInvalidResourceHandle, "no such stream or event"),
    ERROR(cudaErrorIllegalAddress, "a kernel used an address it may not"),
    ERROR(cudaErrorMisalignedAddress, "a kernel used a misaligned address"),
    ERROR(cudaErrorLaunchFailure, "a kernel failed"),
    ERROR(cudaErrorNotSupported, "not supported on this device"),
#undef ERROR
};

static const struct error_text *text_of(cudaError_t error) {
    for (size_t i = 0; i < COUNT_OF(error_texts); i++) {
        if (error_texts[i].error == error) {
            return &error_texts[i];
        }
    }
    return &error_texts[0];
}

const char *cudaGetErrorName(cudaError_t error) {
    return text_of(error)->name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return text_of(error)->meaning;
}
