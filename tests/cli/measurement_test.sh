# shellcheck shell=bash
# Repetitions, attribution, experiments, ceilings and NVML.

test_the_parts_add_up_in_every_sample_and_summary() {
    run 0 saxpy BN --reps 4
    local file part
    for file in out/samples.csv out/summary.csv; do
        for part in total allocation host transfer_only kernel_only overlap waiting; do
            column $file ${part}_ms >$part
        done
        paste total allocation host transfer_only kernel_only overlap waiting >parts
        awk 'NF != 7 || ($1 - $2 - $3 - $4 - $5 - $6 - $7) ^ 2 > 25e-12 { exit 1 } END { exit NR < 10 }' parts
    done
    same "$(column out/summary.csv overlap_ms | sort -u)" 0.000000
}

test_each_buffers_traffic() {
    run 0 BN saxpy --variant standard,uvm
    of() { column out/buffers.csv "$3" "variant=$1" "buffer=$2"; }
    same "$(of standard order h2d_bytes) $(of standard order repeated_bytes)" "$((21 * 12)) $((20 * 12))"
    same "$(of standard best d2h_bytes) $(of standard scores h2d_bytes)" "$((21 * 96)) 0"
    same "$(of uvm y h2d_bytes) $(of uvm y d2h_bytes) $(of uvm y repeated_bytes)" "524288 524288 0"
    same "$(of uvm x gpu_faults) $(of uvm x d2h_bytes)" "1 0"
    holds "$(of uvm order repeated_bytes) > 0"
}

test_repetitions_are_spread_over_processes() {
    run 0 saxpy --variant standard,async --reps 3 --processes 2
    same "$(column out/samples.csv process variant=async | xargs)" "1 1 1 2 2 2"
    same "$(cell async reps) $(cell async processes)" "6 2"
    same "$(column out/answers.csv name | xargs)" "checksum checksum"
}

test_a_spent_budget_still_gives_an_interval() {
    run 0 saxpy --variant standard,uvm --budget 0.000001
    same "$(cell uvm reps) $(cell uvm processes)" "5 5"
    local time median low high wide=0
    for time in total steady; do
        median=$(cell uvm ${time}_ms) low=$(cell uvm ${time}_ci_low_ms) high=$(cell uvm ${time}_ci_high_ms)
        holds "0 < $low && $low <= $median && $median <= $high"
        wide+=" || $high > 1.05 * $median || $low < 0.95 * $median"
    done
    same "$(cell uvm noisy)" "$(awk "BEGIN { print ($wide) ? \"yes\" : \"no\" }")"
}

# The planted workload goes wrong on its third run, whichever kind of run that is.
test_warm_ups_run_and_are_not_counted() {
    planted 1 wrong_third_time --variant standard --warmup 2
    says "$(cell standard reason)" "warm-up run"
    run 0 saxpy --variant standard --warmup 3
    same "$(cell standard reps)" 1
}

# The worker reads its request from the start of the file, and writes its messages after it.
turns() {
    local all='["standard", "async", "uvm"]'
    echo "{\"variants\": $all, \"warmed_up\": $all, \"process\": 1, \"min_reps\": 5, \"max_reps\": 5}" >channel
    "$BUILD/worker-emulated" run workload=saxpy set=n=9 "seed=$1" device=0 folder=. 3<>channel
    sed -n 's/.*{"variant":"\(.\).*"running"}$/\1/p' channel | head -n 18 | paste -d '' - - -
}

test_variants_take_turns_in_a_seeded_random_order() {
    same "$(turns 1 | grep -cE '^(asu|aus|sau|sua|uas|usa)$')" 6
    holds "$(turns 1 | sort -u | wc -l) > 1"
    same "$(turns 1)" "$(turns 1)"
    same "$(turns 2 | grep -c ...)" 6
    [[ $(turns 1) != "$(turns 2)" ]]
}

test_warm_buffers_must_all_fit_at_once() {
    FAULTLINE_EMULATOR=memory=2^22 run 2 saxpy --warm --variant standard,uvm,uvm_prefetch
    has stderr "under --warm every variant keeps its own buffers"
}

test_a_config_runs_the_product_of_its_axes() {
    printf '%s\r\n' '# an experiment' 'Workloads = saxpy' 'variant = standard , async # two' '' \
        'n = 10, 20' 'set = passes=1,2' 'reps = 2' 'no-trace = yes' >exp.conf
    run 0 --config exp.conf
    same "$(column out/summary.csv params variant=async | xargs)" \
        "n=10;passes=1 n=10;passes=2 n=20;passes=1 n=20;passes=2"
    same "$(column out/summary.csv reps trace= | xargs)" "2 2 2 2 2 2 2 2"
    same "$(column out/summary.csv trace | wc -l)" 8
    run 0 --config exp.conf --set n=5 --variant uvm --reps 1
    same "$(cell uvm params | xargs) $(cell uvm reps | xargs)" "n=5;passes=1 n=5;passes=2 1 1"
}

bad_config() {
    printf 'workload = saxpy\n%s\n' "$2" >exp.conf
    refused "exp.conf:2: $1" --config exp.conf
}

test_a_configs_errors_name_the_line() {
    bad_config "expected 'key = value'" "fast"
    bad_config "unknown variant 'uvn'" "variant = uvn"
    bad_config "unknown size 'big'" "size = big"
    bad_config "unknown parameter 'nodes'" "nodes = 4"
    bad_config "unknown workload 'sexpy'" "workload = sexpy"
    bad_config "saxpy: threads is '33'; it must be a multiple of 32" "threads = 32, 33"
    bad_config "--reps is 'many'" "reps = many"
    bad_config "config belongs on the command line" "config = exp.conf"
}

test_the_shipped_experiments_run() {
    local config
    for config in "$ROOT"/configs/experiments/*.conf; do
        [[ $config != */paging.conf ]] || continue # of another command
        run 0 --config "$config" --size tiny --variant pipelined_async
        holds "$(wc -l <out/summary.csv) > 2"
    done
}

test_calibrate_measures_every_ceiling_it_may() {
    exits 0 "$FAULTLINE" calibrate --device emulated
    has stdout "not GPU times"
    same "$(grep -cE '_(s|us)": [0-9]' results/calibration.json)" 16
    MANAGED=0 FAULTLINE_EMULATOR=pose_as_gpu=1 exits 0 "$FAULTLINE" calibrate --device emulated
    same "$(grep -cE '(paging|prefetch)_.*: null' results/calibration.json)" 4
    same "$(grep -cE '_(s|us)": [0-9]' results/calibration.json)" 12
}

test_rows_are_judged_by_this_machines_ceilings() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    local options=(saxpy --variant standard --size tiny --reps 1)
    run 0 "${options[@]}"
    same "$(cell standard status),$(cell standard ceiling),$(cell standard ceiling_share)" ok,,
    exits 0 "$FAULTLINE" calibrate --device emulated
    sed -i -E 's/("pageable_(h2d|d2h)_gb_s"): [0-9.e-]+/\1: 0.001/' results/calibration.json
    run 0 "${options[@]}"
    same "$(cell standard ceiling)" "pageable copies"
    near "$(cell standard ceiling_share)" "12 * 2 ^ 17 / 1000 / $(cell standard work_ms)" 1e-4
    run 0 "${options[@]}" --place x=pinned
    same "$(cell standard status),$(cell standard ceiling)" ok,
    sed -i 's/posing as a GPU/another/' results/calibration.json
    run 0 "${options[@]}"
    same "$(cell standard status),$(cell standard ceiling)" ok,
    refused "measured on another GPU" "${options[@]}" --calibration results/calibration.json
}

test_nvml_facts_are_recorded_where_there_is_an_nvml() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    FAULTLINE_NVML=$BUILD/tests/mock-monitor.so run 0 saxpy --variant standard --size tiny --reps 3
    same "$(cell standard sm_clock_mhz) $(cell standard memory_clock_mhz)" "1410 2619"
    same "$(cell standard other_processes) $(cell standard throttle_reasons)" "2 power cap; hardware thermal"
    has stdout "other processes were using the GPU"
    FAULTLINE_NVML=/absent run 0 saxpy --variant standard --size tiny --reps 1
    same "$(cell standard status),$(cell standard sm_clock_mhz),$(cell standard throttle_reasons)" ok,,
}

# The calls that fail come while device memory is held, and then pinned memory and streams too.
test_a_failed_calibration_gives_everything_back() {
    local call
    for call in 30 420; do
        FAULTLINE_EMULATOR=fail_call=$call,report_leaks=1 exits 1 "$FAULTLINE" calibrate --device emulated
        has stderr "failed at"
        lacks stderr leaked
    done
}
