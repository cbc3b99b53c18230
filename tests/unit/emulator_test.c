/* The emulated device, driven through CUDA's calls and observed through the trace layer. */
#include "tests/unit/kernels.h"
#include "tests/unit/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define DEVICE_BYTES (16 * MIB)

static cudaError_t launch_walk(uint32_t *data, uint64_t bytes, uint32_t add, cudaStream_t stream) {
    fl_work items = {0, bytes / sizeof *data, 1};
    walk_args args = {.add = add};
    args.data = data;
    void *parameters[] = {&items, &args};
    return cudaLaunchKernel(walk_kernel.plain, (dim3){1, 1, 1}, (dim3){1, 1, 1}, parameters, 0,
                            stream);
}

static void walk_now(uint32_t *data, uint64_t bytes, uint32_t add) {
    assert_cuda(launch_walk(data, bytes, add, NULL));
    assert_cuda(cudaDeviceSynchronize());
}

static void begin(void) {
    trace_phase("before");
    trace_phase(NULL);
    free(trace_finish().events.at);
    trace_phase("test");
}

static trace end(void) {
    trace_phase(NULL);
    return trace_finish();
}

/* Zeroed by the host, after which a fresh trace begins. */
static uint32_t *managed_on_host(uint64_t bytes) {
    uint32_t *data = NULL;
    trace_phase("set up");
    assert_cuda(cudaMallocManaged((void **)&data, bytes, cudaMemAttachGlobal));
    memset(data, 0, bytes);
    begin();
    trace_name_memory("data", data, bytes);
    return data;
}

#if CUDART_VERSION >= 13000
#define PLACE(id)                                                                                  \
    (struct cudaMemLocation) {                                                                     \
        (id) == 0 ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, 0                         \
    }
#define PREFETCH_TO(id) PLACE(id), 0
#else
#define PLACE(id) id
#define PREFETCH_TO(id) id
#endif

static void work_waits_for_a_wait(void **state) {
    (void)state;
    volatile uint32_t *data = managed_on_host(4);
    assert_cuda(launch_walk((uint32_t *)data, 4, 5, NULL));
    assert_int_equal(data[0], 0);
    assert_cuda(cudaStreamSynchronize(NULL));
    assert_int_equal(data[0], 5);
    assert_cuda(cudaFree((void *)data));
}

static void an_event_orders_one_stream_after_a_place_in_another(void **state) {
    (void)state;
    volatile uint32_t *data = managed_on_host(4);
    cudaStream_t other = NULL;
    cudaEvent_t event = NULL;
    assert_cuda(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    assert_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    assert_cuda(launch_walk((uint32_t *)data, 4, 1, other));
    assert_cuda(cudaEventRecord(event, other));
    assert_cuda(cudaStreamWaitEvent(NULL, event, 0));
    assert_cuda(launch_walk((uint32_t *)data, 4, 10, other));
    assert_cuda(cudaEventRecord(event, other));
    assert_cuda(launch_walk((uint32_t *)data, 4, 100, other));
    assert_cuda(cudaStreamSynchronize(NULL));
    assert_int_equal(data[0], 1);
    assert_cuda(cudaEventSynchronize(event));
    assert_int_equal(data[0], 11);
    assert_cuda(cudaEventDestroy(event));
    assert_int_equal(cudaEventRecord(event, other), cudaErrorInvalidResourceHandle);
    assert_cuda(cudaStreamDestroy(other));
    assert_cuda(cudaFree((void *)data));
}

static void a_wait_runs_only_what_its_stream_must_follow(void **state) {
    (void)state;
    volatile uint32_t *data = managed_on_host(4);
    cudaStream_t blocking = NULL;
    cudaStream_t independent = NULL;
    assert_cuda(cudaStreamCreateWithFlags(&blocking, cudaStreamDefault));
    assert_cuda(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    assert_cuda(launch_walk((uint32_t *)data, 4, 1, independent));
    assert_cuda(launch_walk((uint32_t *)data, 4, 10, NULL));
    assert_cuda(launch_walk((uint32_t *)data, 4, 100, blocking));
    assert_cuda(launch_walk((uint32_t *)data, 4, 1000, NULL));
    assert_cuda(cudaStreamSynchronize(blocking));
    assert_int_equal(data[0], 110);
    assert_cuda(cudaStreamSynchronize(NULL));
    assert_int_equal(data[0], 1110);
    assert_cuda(cudaStreamDestroy(independent));
    assert_int_equal(data[0], 1111);
    assert_cuda(cudaStreamDestroy(blocking));
    assert_cuda(cudaFree((void *)data));
}

static void the_host_cannot_touch_device_memory(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        volatile uint32_t *data = NULL;
        _exit(cudaMalloc((void **)&data, 4) == cudaSuccess && data[0] ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    uint32_t *device = NULL;
    uint32_t host[4] = {0};
    assert_int_equal(cudaMalloc((void **)&device, DEVICE_BYTES + 1), cudaErrorMemoryAllocation);
    assert_int_equal(cudaMallocManaged((void **)&device, 0, 1), cudaErrorInvalidValue);
    assert_int_equal(cudaMallocManaged((void **)&device, 4, 0), cudaErrorInvalidValue);
    assert_cuda(cudaMalloc((void **)&device, 8));
    assert_int_equal(cudaMemcpy(device, host, 9, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    assert_int_equal(cudaMemcpy(device, host, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    assert_int_equal(cudaMemPrefetchAsync(device, 8, PREFETCH_TO(0), NULL), cudaErrorInvalidValue);
    assert_int_equal(launch_walk(host, 4, 1, NULL), cudaErrorIllegalAddress);
    assert_int_equal(cudaFree(device + 1), cudaErrorInvalidValue);
    assert_cuda(cudaMemcpy(host, device, 8, cudaMemcpyDefault));
    assert_int_equal(host[1], UINT32_MAX); /* poison */
    assert_cuda(cudaFree(device));
}

static void padding_is_not_taken_for_a_pointer(void **state) {
    (void)state;
    walk_args args = {.data = managed_on_host(4)};
    uintptr_t stale = (uintptr_t)&args;
    memcpy((uint8_t *)&args + offsetof(walk_args, add), &stale, sizeof stale);
    fl_work items = {0, 1, 1};
    void *parameters[] = {&items, &args};
    dim3 one = {1, 1, 1};
    assert_cuda(cudaLaunchKernel(walk_kernel.plain, one, one, parameters, 0, NULL));
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(args.data[0], (uint32_t)stale);
    assert_cuda(cudaFree(args.data));
}

static void shuffles_and_cp_async(void **state) {
    (void)state;
    uint32_t *data = managed_on_host(KIB);
    for (uint32_t t = 0; t < 64; t++) {
        data[t] = t * 3;
    }
    fl_work items = {0, 64, 1};
    probe_args args = {data, data + 64};
    void *parameters[] = {&items, &args};
    dim3 one = {1, 1, 1};
    assert_int_equal(
        cudaLaunchKernel(probe_kernel.async, one, (dim3){65, 1, 1}, parameters, 0, NULL),
        cudaErrorInvalidConfiguration);
    assert_cuda(cudaLaunchKernel(probe_kernel.async, one, (dim3){64, 1, 1}, parameters, 0, NULL));
    assert_cuda(cudaDeviceSynchronize());
    for (uint32_t t = 0; t < 64; t++) {
        assert_int_equal(args.out[t], t < 32 ? 496 : 496 + 32 * 32);
        assert_int_equal(args.out[64 + t], UINT32_MAX);
        assert_int_equal(args.out[128 + t], t * 3);
    }
    assert_cuda(cudaFree(data));
}

static void a_sequential_reader_faults_six_times_a_block(void **state) {
    (void)state;
    static const uint64_t offsets[] = {0, 64, 128, 256, 512, 1024};
    uint32_t *data = managed_on_host(4 * MIB);
    walk_now(data, 4 * MIB, 0);
    trace seen = end();
    size_t faults = 0;
    for (size_t i = 0; i < seen.events.count; i++) {
        if (seen.events.at[i].kind == EVENT_GPU_FAULT) {
            assert_string_equal(seen.events.at[i].buffer, "data");
            assert_string_equal(seen.events.at[i].cause, "read");
            assert_int_equal(seen.events.at[i].offset,
                             faults / 6 * 2 * MIB + offsets[faults % 6] * KIB);
            faults++;
        }
    }
    assert_int_equal(faults, 12);
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_DEVICE, NULL).amount, 4 * MIB);
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_DEVICE, "fault").count, 12);
    assert_int_equal(seen.invalid + seen.dropped, 0);
    assert_cuda(cudaFree(data));
}

static void prefetch_widens_to_pages_and_removes_faults(void **state) {
    (void)state;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint32_t *data = managed_on_host(MIB);
    assert_cuda(cudaMemPrefetchAsync(data + 1, page, PREFETCH_TO(0), NULL));
    walk_now(data, 2 * page, 1);
    assert_cuda(cudaMemPrefetchAsync(data, MIB, PREFETCH_TO(cudaCpuDeviceId), NULL));
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(data[7], 1);
    trace seen = end();
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_DEVICE, "prefetch").amount, 2 * page);
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_HOST, "prefetch").amount, 2 * page);
    assert_int_equal(total_of(&seen, EVENT_GPU_FAULT, ELSEWHERE, NULL).count, 0);
    assert_int_equal(total_of(&seen, EVENT_CPU_FAULT, ELSEWHERE, NULL).count, 0);
    assert_cuda(cudaFree(data));
}

static void the_oldest_blocks_are_evicted(void **state) {
    (void)state;
    uint32_t *data = managed_on_host(DEVICE_BYTES + 4 * MIB);
    walk_now(data, DEVICE_BYTES + 4 * MIB, 1);
    assert_int_equal(data[0], 1); /* already back, so no fault */
    trace seen = end();
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_HOST, "eviction").amount, 4 * MIB);
    assert_int_equal(total_of(&seen, EVENT_CPU_FAULT, ELSEWHERE, NULL).count, 0);
    figures counted;
    trace_measure(&seen, true, &counted);
    assert_int_equal(counted.of[EVICTED_BYTES], 4 * MIB);
    assert_int_equal(device_free_bytes(), 0);
    assert_cuda(cudaFree(data));
    assert_int_equal(device_free_bytes(), DEVICE_BYTES);
}

static trace ping_pong(uint32_t *data, uint32_t rounds, uint32_t add) {
    for (uint32_t round = 1; round <= rounds; round++) {
        walk_now(data, 4, add);
        assert_int_equal(*(volatile uint32_t *)data, round * add);
    }
    return end();
}

static void ping_pong_thrashes_is_throttled_and_ends_mapped_remotely(void **state) {
    (void)state;
    uint32_t *data = managed_on_host(4);
    trace seen = ping_pong(data, 50, 1);
    assert_int_equal(total_of(&seen, EVENT_THRASHING, ELSEWHERE, NULL).count, 1);
    assert_int_equal(total_of(&seen, EVENT_THROTTLING, ELSEWHERE, "on the CPU").count, 5);
    assert_int_equal(total_of(&seen, EVENT_THROTTLING, ELSEWHERE, "on the GPU").count, 5);
    assert_int_equal(total_of(&seen, EVENT_REMOTE_MAP, ELSEWHERE, "thrashing").count, 1);
    assert_int_equal(total_of(&seen, EVENT_GPU_FAULT, ELSEWHERE, NULL).count, 7);
    for (size_t i = 0; i < seen.events.count; i++) {
        assert_true(!is_counter(seen.events.at[i].kind) || seen.events.at[i].buffer);
    }
    assert_int_equal(seen.invalid, 0);
    assert_cuda(cudaFree(data));
}

static void read_mostly_duplicates_until_a_write(void **state) {
    (void)state;
    uint32_t *data = managed_on_host(4);
    assert_cuda(cudaMemAdvise(data, 4, cudaMemAdviseSetReadMostly, PLACE(0)));
    trace seen = ping_pong(data, 5, 0);
    assert_int_equal(total_of(&seen, EVENT_GPU_FAULT, ELSEWHERE, NULL).count, 1);
    assert_int_equal(total_of(&seen, EVENT_CPU_FAULT, ELSEWHERE, NULL).count, 0);
    begin();
    seen = ping_pong(data, 1, 1);
    assert_int_equal(total_of(&seen, EVENT_GPU_FAULT, ELSEWHERE, NULL).count, 1);
    assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_HOST, NULL).count, 1);
    assert_cuda(cudaFree(data));
}

static void advice_that_keeps_pages_on_the_host(void **state) {
    (void)state;
    for (uint64_t preferred = 0; preferred < 2; preferred++) {
        uint32_t *data = managed_on_host(4);
        assert_cuda(cudaMemAdvise(
            data, 4, preferred ? cudaMemAdviseSetPreferredLocation : cudaMemAdviseSetAccessedBy,
            PLACE(preferred ? cudaCpuDeviceId : 0)));
        trace seen = ping_pong(data, 5, 1);
        assert_int_equal(total_of(&seen, EVENT_GPU_FAULT, ELSEWHERE, NULL).count, preferred);
        assert_int_equal(total_of(&seen, EVENT_REMOTE_MAP, ELSEWHERE, "policy").count, 1);
        assert_int_equal(total_of(&seen, EVENT_MIGRATION, TO_DEVICE, NULL).count, 0);
        assert_cuda(cudaFree(data));
    }
}

int main(void) {
    start_device("memory=2^24");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_waits_for_a_wait),
        cmocka_unit_test(an_event_orders_one_stream_after_a_place_in_another),
        cmocka_unit_test(a_wait_runs_only_what_its_stream_must_follow),
        cmocka_unit_test(the_host_cannot_touch_device_memory),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(padding_is_not_taken_for_a_pointer),
        cmocka_unit_test(shuffles_and_cp_async),
        cmocka_unit_test(a_sequential_reader_faults_six_times_a_block),
        cmocka_unit_test(prefetch_widens_to_pages_and_removes_faults),
        cmocka_unit_test(the_oldest_blocks_are_evicted),
        cmocka_unit_test(ping_pong_thrashes_is_throttled_and_ends_mapped_remotely),
        cmocka_unit_test(read_mostly_duplicates_until_a_write),
        cmocka_unit_test(advice_that_keeps_pages_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
