# shellcheck shell=bash
# The two MANAGED=0 switches, and the free-memory guard.

managed_imports() {
    nm -uD "$1" | grep -ciE 'Managed|MemPrefetch|MemAdvise|MemDiscard|AttachMem' || true
}

test_a_MANAGED_0_build_imports_no_managed_function() {
    cp -a "$BUILD" build
    local make=(make -s -j2 -C "$ROOT" "BUILD=$PWD/build")
    "${make[@]}" MANAGED=1
    holds "$(managed_imports build/worker-gpu) >= 2"
    "${make[@]}" MANAGED=0
    same "$(managed_imports build/worker-gpu)" 0
    same "$(nm -uD build/worker-gpu | grep -cE ' cudaMalloc(@|$)')" 1
    holds "$(managed_imports build/worker-emulated) >= 2"
    env -u MANAGED "${make[@]}"
    holds "$(managed_imports build/worker-gpu) >= 2"
    MANAGED=0 "${make[@]}"
    same "$(managed_imports build/worker-gpu)" 0
    exits 2 "${make[@]}" MANAGED=no
}

test_a_MANAGED_0_build_skips_managed_rows() {
    MANAGED=1 FAULTLINE_EMULATOR=pose_as_gpu=1 TEST_DEVICE=0 planted 0 none --variant all
    same "$(column out/summary.csv status | xargs)" "ok ok skipped skipped skipped skipped"
    says "$(cell uvm_prefetch reason)" "built without managed memory (MANAGED=0)"
}

test_MANAGED_0_in_the_environment_refuses_them_on_a_gpu() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    MANAGED=1 run 0 saxpy --size tiny --reps 1 --variant all
    same "$(column out/summary.csv status | sort -u)" ok
    MANAGED=0 run 0 saxpy --size tiny --reps 1 --variant all
    same "$(column out/summary.csv status | xargs)" "ok ok skipped skipped skipped skipped"
    says "$(cell uvm reason)" MANAGED=0
    same "$(cell uvm total_ms)$(cell standard gpu_faults)" ""
    MANAGED=0 run 1 saxpy --size tiny --variant uvm
    has stderr "every row was skipped"
    MANAGED=0 refused "--oversubscribe" saxpy --oversubscribe 1.5
    MANAGED=off refused "must be 0 or 1" saxpy
}

test_the_emulated_device_keeps_every_policy() {
    MANAGED=0 run 0 saxpy --variant all
    same "$(column out/summary.csv status | sort -u)" ok
}

test_a_managed_footprint_above_device_memory_is_refused() {
    export FAULTLINE_EMULATOR=memory=2^23
    run 0 saxpy --variant uvm --set n=2^20
    refused "needs 12.0 MiB of device memory, and the device has 8.0 MiB" \
        saxpy --variant uvm --set n=1048577
}

test_memory_that_others_hold_counts_too() {
    FAULTLINE_EMULATOR=memory=2^23,occupied=2^22 run 2 saxpy --variant uvm --set n=2^20
    says "$(cell uvm reason)" "the device has 4.0 MiB free"
    same "$(cell uvm status)" failed
}

test_the_command_links_no_cuda_library() {
    ldd "$FAULTLINE" "$BUILD/worker-emulated" >libraries
    has libraries libfaultline-emulator
    lacks libraries libcuda
    lacks libraries libcupti
}
