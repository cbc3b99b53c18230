# shellcheck shell=bash
# faultline predict, and predictions in runs. Times are checked against written profiles only.

RUNGS="4096 16384 65536 262144 524288 2097152 4194304 8388608 16777216 33554432 67108864 134217728"
RUNGS+=" 268435456 536870912"

# curves KEY=MS...: a round's costs, in ms a MiB or, for calls, in ms. The others are 0.
curves() {
    awk -v rungs="$RUNGS" -v given="$*" 'BEGIN {
        for (i = split(given, pairs); i > 0; i--) { split(pairs[i], pair, "="); ms[pair[1]] = pair[2] }
        count = split("set_up input_memory output_memory device_memory write read first_use " \
            "upload_call upload download_call download in_place first_call first_round launch_call " \
            "launch event_call wait_call short_chain_call short_chain long_chain_call long_chain", keys)
        for (k = 1; k <= count; k++) {
            printf "%s\"%s_ms\": [", (k > 1 ? ", " : "{"), keys[k]
            for (i = 1; i <= split(rungs, bytes); i++)
                printf "%s%.12g", (i > 1 ? ", " : ""), ms[keys[k]] * (k > 12 ? 1 : bytes[i] / 2 ^ 20)
            printf "]"
        }
        print "}"
    }'
}

# rounds FIRST KEY=MS...: a policy's costs. FIRST holds the pairs that differ in the first round.
rounds() { echo "{\"once\": $(curves "$@"), \"steady\": $(curves "${@:2}")}"; }

# profile [KEY=MS...]: gpu.json, of a GPU whose kernels take next to no time.
profile() {
    local common=(write=1 read=1 "$@") pinning="input_memory=20 output_memory=21"
    local pinned=("${common[@]}" upload=1 download=1)
    cat >gpu.json <<END
{"device": {"name": "<Paper> GPU", "emulated": false, "memory_bytes": 1099511627776},
 "ceilings": {"device_memory_gb_s": ${MEMORY:-1e12}, "fp32_gflop_s": ${FP32:-1e12}, "fp64_gflop_s": 1e12,
  "fp32_tiled_gflop_s": ${TILED:-1e12}, "pinned_both_gb_s": ${BOTH:-1e12},
  "costs": {"bytes": [${RUNGS// /, }], "multiprocessors": 4,
   "method": {"host_threads": 12, "host_pages": "huge"}, "policies": {
   "standard": $(rounds write=2 "${common[@]}" upload_call=4 upload=4 download_call=3 download=3),
   "staged": $(rounds "write=2 set_up=3" "${common[@]}" upload_call=2 upload=2 download_call=2 download=2),
   "registered": $(rounds "write=2 first_use=5" "${pinned[@]}"),
   "pinned": $(rounds "$pinning" "${pinned[@]}"),
   "pipelined": $(rounds "$pinning" "${pinned[@]}"),
   "graph": $(rounds "$pinning ${BUILDING:-}" "${pinned[@]}"),
   "zerocopy": $(rounds "$pinning" "${common[@]}" upload=2 download=2 in_place=3)}}}}
END
}

predict() { exits "$1" "$FAULTLINE" predict --device emulated --calibration gpu.json "${@:2}"; }
line() { grep "^  $1 " stdout; }

# number POLICY FIELD: of its line. Anything else gives text that no comparison or awk accepts.
number() { line "$1" | awk -v field="$2" '{ print $field }' | grep -xE '[0-9.]+' || echo "?$1 has no number?"; }
work() { number "$1" 2; }
total() { number "$1" 3; }
steady() { number "$1" 4; }

# unpredicted VARIANT [COLUMN=VALUE...]: the row was measured, and has no prediction.
unpredicted() {
    same "$(column out/summary.csv status "variant=$1" predicted_work_ms= predicted_total_ms= \
        predicted_steady_ms= "${@:2}")" ok
}

# Two arrays of 16 MiB go up; one comes back and is read.
SAXPY=(saxpy --set n=2^22)

test_each_policys_time_follows_from_the_profile() {
    profile
    predict 0 "${SAXPY[@]}"
    near "$(work standard)" "32 * 4 + 16 * 3 + 16" 1e-3
    near "$(work pinned)" "32 + 16 + 16" 1e-3
    near "$(work pipelined)" "32 + 2 + 16" 1e-3 # only the last slice's download, of 2 MiB, shows
    near "$(work zerocopy)" "48 / 2 * 3 + 16" 1e-3 # in_place moves each byte both ways
    near "$(total standard)" "$(work standard) + 32 * 2" 1e-3
    near "$(total pinned)" "$(work pinned) + 32 + 32 * 20" 1e-3
    near "$(steady standard)" "$(work standard) + 32" 1e-3
    near "$(steady pinned)" "$(work pinned) + 32" 1e-3
    says "$(line uvm)" "no estimate: the calibration has no measured profile"
    predict 0 vector_add --set n=2^24 # two inputs of 16 MiB, and an output that must be touched
    near "$(total pinned)" "$(steady pinned) + 32 * 20 + 16 * 21" 1e-3
}

test_a_rough_estimate_is_not_recommended_over_a_firm_one() {
    profile
    predict 0 vector_rand --set n=2^22 --variant standard,zerocopy
    says "$(line zerocopy)" rough
    holds "$(steady zerocopy) < $(steady standard)"
    has stdout "for reuse: standard, by steady_ms."
    has stdout "zerocopy may be faster, but its estimate is rough"
    predict 0 vector_rand --set n=2^22 --variant zerocopy
    has stdout "for reuse: zerocopy"
    lacks stdout "may be faster"
}

test_blocks_that_mostly_read_their_neighbours_make_zerocopy_rough() {
    profile
    predict 0 lavaMD --size small --variant pipelined,zerocopy
    says "$(line zerocopy)" rough
    has stdout "for reuse: pipelined, by steady_ms."
    predict 0 2DCONV --size small --variant zerocopy
    lacks stdout rough
}

test_both_scenarios_get_a_recommendation() {
    profile
    predict 0 "${SAXPY[@]}" --variant standard,pipelined
    has stdout "for one use: standard, by total_ms."
    has stdout "for reuse: pipelined, by steady_ms."
    # 722 + 82 (n - 1) is below 256 + 224 (n - 1) from n = 5 on.
    has stdout "Break-even: pipelined overtakes standard from 5 uses."
    same "$(number pipelined 5)" 5
    predict 0 "${SAXPY[@]}" --variant pinned_async,pipelined,pinned
    same "$(grep -c '^  [a-z]' stdout)" 3
    has stdout "total_ms; pinned is too close"
    has stdout "Break-even: none"
    predict 0 "${SAXPY[@]}" --variant pinned,pipelined,zerocopy
    has stdout "total_ms; pinned, zerocopy are too close"
}

test_a_ring_and_a_registration_are_paid_once() {
    profile
    predict 0 "${SAXPY[@]}"
    near "$(steady staged)" "32 + 48 * 2 + 16" 1e-3
    near "$(total staged)" "$(steady staged) + 32 + 16 * 3" 1e-3 # the ring goes by the largest buffer
    near "$(steady registered)" "$(steady pipelined)" 1e-3
    # The first slice of x goes up while y is registered.
    near "$(total registered)" "$(steady registered) + 32 + 32 * 5 - 2" 1e-3
    predict 0 "${SAXPY[@]}" --set staging_slots=4
    says "$(line staged)" "no estimate: the calibration measures this policy with its default"
}

test_streaming_moves_again_what_the_arena_cannot_keep() {
    profile
    predict 0 "${SAXPY[@]}" --set passes=3 --set chunk=2^20 --variant pipelined,streamed
    same "$(number streamed 6)" 32.0
    near "$(total streamed)" "$(steady streamed) + 32 * 5" 1e-3
    local whole
    whole=$(steady streamed)
    predict 0 "${SAXPY[@]}" --set passes=3 --set device_memory=25% --variant pipelined,streamed
    holds "$(number streamed 6) > 64 && $(steady streamed) > $whole + 32"
    same "$(number pipelined 6)" 32.0
    predict 0 gemm --set n=1024 --set device_memory=25%
    says "$(line streamed)" "no estimate: the smallest slice"
    holds "$(steady graph) > 0"
    sed -i 's/"memory_bytes": [0-9]*/"memory_bytes": 16777216/' gpu.json
    predict 0 "${SAXPY[@]}"
    says "$(line pinned)" "do not fit"
    holds "$(steady streamed) > 0 && $(steady zerocopy) > 0"
}

# Building takes 5 ms and 3 a node, launching takes 1 ms, and the device takes 0.5 for each kernel.
test_a_graph_is_built_once_and_then_replayed() {
    BUILDING="short_chain_call=11 short_chain=12 long_chain_call=197 long_chain=229" \
        profile short_chain_call=1 short_chain=2 long_chain_call=1 long_chain=33
    predict 0 "${SAXPY[@]}" --set passes=50
    near "$(work graph)" "5 + 53 * 3 + 50 * 0.5 + 64" 1e-3
    near "$(steady graph)" "32 + 1 + 50 * 0.5 + 64" 1e-3
}

test_kernels_calls_and_the_duplex_link_count() {
    MEMORY=1.048576 BOTH=0.1048576 profile
    predict 0 "${SAXPY[@]}" --set passes=3
    near "$(work pinned)" "64 + 3 * 48" 1e-3
    near "$(work pipelined)" "32 * 10 + 16 + 16" 1e-3 # 16 MiB go each way at once, and 16 go up alone
    near "$(work registered)" "$(work pipelined) + 32 * 5 - 2" 1e-3 # the link waits for the pinning
    profile launch_call=2 launch=2 short_chain_call=4 long_chain_call=128 first_round=102
    predict 0 saxpy --set n=1024 --set passes=50
    near "$(work pinned)" "50 * 2 + 100" 1e-3
    FP32=1 profile
    predict 0 gemm --set n=128 # one block, for four multiprocessors
    near "$(work pinned)" "4 * 2 * 128 ^ 3 / 1e6 + 5 / 16" 1e-3
}

test_only_a_grid_of_tiles_goes_at_the_tiled_rate() {
    FP32=4 TILED=1 profile
    predict 0 gemm --set n=256 # four blocks
    near "$(work pinned)" "2 * 256 ^ 3 / 1e6 + 5 / 4" 1e-3
    predict 0 vector_seq --set n=2^20 --set passes=100
    near "$(work pinned)" "2 * 100 * 2 ^ 20 / 4e6 + 3 * 4" 1e-3
}

test_a_product_fetches_mapped_tiles_again() {
    profile
    predict 0 gemm --set n=1024 --variant zerocopy
    near "$(work zerocopy)" "(2 * 8 * 4 + 4) * 2 + 4" 1e-3
    says "$(line zerocopy)" rough
    # A convolution's blocks divide the image among them, so they do not each fetch all of it.
    predict 0 resnet18 --size small --variant zerocopy,pinned
    holds "$(work zerocopy) < 8 * $(work pinned)"
}

# Uploads of up to 8 MiB take ten times as long a byte, as if they came from the host's caches.
test_a_slice_goes_at_the_rate_of_all_the_inputs() {
    profile
    sed -i '/"pipelined"/s/ 2, 4, 8, 16, \([^]]*], "download_call\)/ 20, 40, 80, 16, \1/g' gpu.json
    predict 0 "${SAXPY[@]}" --variant pipelined
    near "$(work pipelined)" "32 + 2 + 16" 1e-3
    predict 0 saxpy --set n=2^20 --variant pipelined
    holds "$(work pipelined) > 8 * 10"
}

test_nothing_is_run_or_allocated() {
    profile
    (
        limit_memory -v $((400 << 10))
        FAULTLINE_EMULATOR=memory=2^20 predict 0 saxpy --set n=2^26 # of 512 MiB
    )
    near "$(work pinned)" 1024 1e-3
    same "$(ls)" $'gpu.json\nstderr\nstdout'
}

test_steps_that_need_data_get_a_reason() {
    profile
    predict 1 bfs
    says "$(line standard)" "no estimate: the host works on 'next_size'"
    lacks stdout Recommended
    predict 0 all
    has stdout "saxpy, "
    lacks stdout "prepare()"
    predict 1 saxpy --set split=0.5
    has stdout "does not measure the CPU's share"
}

test_launches_that_depend_on_prepare_are_counted() {
    profile
    FAULTLINE=$BUILD/tests/faultline
    export FAULTLINE_CONFIGS=$PWD
    local sizes
    for sizes in "" "planted tiny"; do
        echo "$sizes" >sizes.conf
        predict 0 planted --set bug=counts_in_prepare
        same "$(number pinned 10)" 5
        predict 0 planted --set bug=pageable # its steps() fails without prepare()
        predict 1 planted --set bug=prepare_crashes
        says "$(line pinned)" "no estimate: its prepare() or its steps() failed: the worker crashed"
    done
}

test_unusable_calibrations() {
    exits 1 "$FAULTLINE" predict saxpy --device emulated
    says "$(line pinned)" "no estimate: there is no calibration of a GPU"
    predict 2 saxpy
    has stderr gpu.json
    profile
    cp gpu.json good.json
    spoilt() {
        sed "$2" good.json >gpu.json
        predict "$1" saxpy
        cat stderr >>stdout
        has stdout "$3"
        lacks stdout Recommended
    }
    spoilt 1 's/"emulated": false/"emulated": true/' "Nothing is predicted"
    spoilt 1 's/"costs"/"other"/' "holds ceilings only"
    spoilt 1 's/"method"/"other"/' "from version 0.1.0"
    spoilt 1 's/"steady"/"other"/' malformed
    spoilt 1 's/"read_ms": \[/&-/' malformed
    spoilt 1 's/"read_ms"/"other"/' malformed
    spoilt 1 's/"fp32_gflop_s": 1e12/"fp32_gflop_s": 0/' malformed
    spoilt 1 's/"fp32_tiled_gflop_s"/"other"/' malformed
    spoilt 2 's/"device"/"other"/' "does not say what device"
    exits 2 "$FAULTLINE" predict
    predict 2 sexpy
    predict 2 saxpy --variant uvn
}

test_managed_policies_need_a_profile_and_permission() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    exits 0 "$FAULTLINE" calibrate --device emulated
    exits 0 "$FAULTLINE" predict saxpy --size tiny --device emulated
    holds "$(work uvm) > 0 && $(total uvm_pipelined) > $(work uvm_pipelined)"
    says "$(line system)" "no measured profile"
    MANAGED=0 exits 0 "$FAULTLINE" predict saxpy --size tiny --device emulated
    says "$(line uvm)" "no estimate: managed memory is switched off"
    MANAGED=0 exits 0 "$FAULTLINE" calibrate --device emulated
    has results/calibration.json '"pipelined"'
    lacks results/calibration.json uvm
    FAULTLINE_EMULATOR='' exits 0 "$FAULTLINE" calibrate --device emulated
    lacks results/calibration-emulated-*.json costs
}

test_a_prediction_moves_and_launches_what_a_run_does() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=0
    exits 0 "$FAULTLINE" calibrate --device emulated
    local workload policy options
    for workload in saxpy 3mm hotspot spmv; do
        options=("$workload" --size tiny --set chunk=65536 --variant "standard,pipelined,registered,streamed"
            --set device_memory=75%)
        run 0 "${options[@]}" --reps 1 --warmup 0
        exits 0 "$FAULTLINE" predict --device emulated "${options[@]}"
        for policy in standard pipelined registered streamed; do
            near "$(work $policy)" "$(cell $policy predicted_work_ms)" 0.01
            near "$(steady $policy)" "$(cell $policy predicted_steady_ms)" 0.01
            same "$(number $policy 10)" "$(cell $policy kernels)"
            holds "$(cell $policy h2d_bytes) > 0"
            near "$(line $policy | awk '{ print $6 * ($7 == "MiB" ? 2 ^ 20 : 2 ^ 10) }')" \
                "$(cell $policy h2d_bytes)" 0.05
        done
    done
}

test_runs_store_and_show_predictions() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=0
    local options=(saxpy --size tiny --reps 1 --variant "standard,async,uvm")
    run 0 "${options[@]}"
    unpredicted standard
    lacks out/index.html "Predicted against"
    exits 0 "$FAULTLINE" calibrate --device emulated
    run 0 "${options[@]}" bfs
    unpredicted standard workload=bfs
    unpredicted async workload=bfs
    same "$(pages out | grep -c "Predicted against measured")" 1
    run 0 "${options[@]}" --no-trace
    holds "$(cell standard predicted_total_ms) > $(cell standard predicted_work_ms)"
    near "$(cell async predicted_work_ms)" "$(cell standard predicted_work_ms)" 0
    same "$(cell uvm status),$(cell uvm predicted_work_ms)" skipped,
    local error
    error=$(awk "BEGIN { printf \"%+.0f\", \
        100 * (($(cell standard predicted_steady_ms)) / ($(cell standard steady_ms)) - 1) }")
    has out/index.html "<td>${error/#-0/+0}%</td>"
    run 0 "${options[@]}" --warm
    unpredicted standard
}

test_costs_serve_only_the_method_that_they_were_measured_under() {
    profile
    predict 0 "${SAXPY[@]}"
    has stdout "with 12 host threads and huge pages"
    predict 1 "${SAXPY[@]}" --host-threads 1
    says "$(line pinned)" "another method (12 against 1 host threads)"

    export FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=0
    local options=(saxpy --size tiny --reps 1 --variant standard) naive=(--host-threads 1 --host-pages small)
    exits 0 "$FAULTLINE" calibrate --device emulated "${naive[@]}"
    run 0 "${options[@]}" "${naive[@]}"
    holds "$(cell standard predicted_steady_ms) > 0"
    run 0 "${options[@]}" --host-threads 1
    has stderr "no predictions: the calibration was made under another method (small against huge"
    unpredicted standard
    has out/run.json pinned_h2d_gb_s
    exits 1 "$FAULTLINE" predict saxpy --size tiny --device emulated

    sed -i 's/"method"/"other"/; s/"policies"/"traced"/' results/calibration.json
    run 0 "${options[@]}" "${naive[@]}"
    has stderr "no predictions: the calibration's costs are from version 0.1.0"
    unpredicted standard
    has out/run.json pinned_h2d_gb_s
}

test_tensor_cores_are_not_predicted() {
    profile
    predict 1 gemm --set precision=fp16
    says "$(line standard)" "no estimate: the calibration has no cost for tensor cores"
}
