# shellcheck shell=bash
# `compare` as a gate. A is a stored run from a real GPU, and B is a copy that was spoilt.

# shellcheck source=tests/cli/made_up.sh
. "$ROOT/tests/cli/made_up.sh"

copies() {
    local name
    for name; do
        rm -rf "$name"
        mkdir "$name"
        cp "$ROOT"/tests/fixtures/h200-0.1.0/{run.json,summary.csv,samples.csv,answers.csv,buffers.csv} "$name"
    done
}

# scale DIR FACTOR ROW_PATTERN COLUMN...: multiplies those columns of the samples that match,
# in samples.csv or in $TABLE.
scale() {
    awk -F, -v OFS=, -v factor="$2" -v rows="$3" -v wanted=" ${*:4} " '
        NR == 1 { for (i = 1; i <= NF; i++) chosen[i] = index(wanted, " " $i " ") }
        NR > 1 && $0 ~ rows {
            for (i = 1; i <= NF; i++) if (chosen[i] && $i != "") $i = sprintf("%.6f", factor * $i)
        } 1' "$1/${TABLE:-samples}.csv" >scaled
    mv scaled "$1/${TABLE:-samples}.csv"
}

# keep_reps DIR FIRST LAST: of each row's six repetitions.
keep_reps() {
    awk -F, -v first="$2" -v last="$3" 'NR == 1 || ($7 >= first && $7 <= last)' "$1/samples.csv" >kept
    mv kept "$1/samples.csv"
    sed -i "s/,ok,,6,/,ok,,$(($3 - $2 + 1)),/" "$1/summary.csv"
}

# keep_rows DIR PATTERN: in every table.
keep_rows() { sed -i -E "1b; /$2/!d" "$1"/*.csv; }

# describe DIR MEMBER: adds it to run.json.
describe() { sed -i "1s/^{/{$2,/" "$1/run.json"; }

compare() { exits "$1" "$FAULTLINE" compare "${@:2}"; }
summary() { tail -n 1 stdout; }

# count VERDICT METRIC: the lines with that verdict in the metric's section.
count() {
    has stdout "$2, by row"
    awk -v verdict="$1" -v metric="$2," '$1 == "verdict" { inside = $(NF - 2) == metric }
        inside && $1 == verdict { found++ } END { print found + 0 }' stdout
}

test_a_run_passes_against_itself_and_against_its_other_half() {
    copies A B
    compare 0 A B
    says "$(summary)" "PASS: "
    keep_reps A 1 3
    keep_reps B 4 6
    compare 0 A B
    same "$(grep -cE '^(slower|faster) ' stdout)" 0
    compare 0 B A
}

test_ten_times_slower_fails_at_one_repetition() {
    copies A B
    keep_reps A 1 1
    keep_reps B 2 2
    compare 3 A B
    says "$(summary)" "NOTHING JUDGED: "
    has stdout "run more repetitions"
    scale B 10 . total_ms control_launch_ms control_memory_ms
    compare 1 A B
    same "$(count slower total_ms)" 224
}

test_slower_kernels_fail_though_the_total_hides_them() {
    copies A B
    scale B 2 . kernel_ms
    compare 1 A B
    same "$(count slower total_ms) $(count slower link_gb_s)" "0 0"
    holds "$(count slower kernel_ms) > 200"
    compare 0 A B --figure total_ms
    lacks stdout kernel_ms
    compare 0 B A
    holds "$(count faster kernel_ms) > 200"
}

test_slower_pinned_copies_fail_though_the_total_hides_them() {
    copies A B
    scale B 2 ,pinned, data_ms
    compare 1 A B
    same "$(count slower total_ms) $(count slower kernel_ms)" "0 0"
    holds "$(count slower link_gb_s) >= 24"
    same "$(grep '^slower ' stdout | grep -vc ' pinned medium ')" 0
    compare 0 B A
}

test_moving_fewer_bytes_is_no_regression() {
    copies A B
    scale B 0.25 '^2DCONV,pinned,' h2d_bytes d2h_bytes
    sed -i '/^2DCONV,pinned,/s/,33554432,33554432,/,8388608,8388608,/' B/summary.csv
    compare 0 A B
    has stdout "B moves fewer bytes"
}

test_an_interrupted_run_fails() {
    copies A B
    keep_rows B '^2DCONV,'
    compare 1 A B
    has stdout "it has 8 of its 224 rows"
    says "$(summary)" "FAIL: 216 missing"
    compare 0 B A
    has stdout "A is incomplete"
    copies B
    describe B '"finished": false'
    compare 1 A B
    copies B
    describe B '"missing_shards": [2], "parts": [{"shard": {"count": 2}}]'
    compare 1 A B
    has stdout "Shard 2 of 2 is missing"
}

test_a_deliberate_subset_passes_unless_strict() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    local loose=(--threshold 1000000) options=(saxpy --size tiny --reps 3)
    run 0 "${options[@]}" --set n=8,16 --variant standard,pinned
    mv out A
    run 0 "${options[@]}" --set n=8 --variant standard
    compare 0 A out "${loose[@]}"
    says "$(summary)" "3 only in A"
    compare 1 A out "${loose[@]}" --strict
    run 0 "${options[@]}" --set n=8,16 --variant standard,pinned --shard 1/2
    compare 0 A out "${loose[@]}"
}

test_a_case_that_no_longer_fits_is_no_deliberate_subset() {
    made_up A G1 "p standard 10" "q standard 10"
    made_up B G1 "p standard 10"
    describe B '"variants": ["standard"], "left_out": ["q, large: it cannot fit"]'
    compare 1 A B
    has stdout "B could not run this case"
}

test_a_row_that_became_skipped_fails() {
    made_up A G1 "p standard 10" "q standard 10" "r standard 10 skipped"
    made_up B G1 "p standard 10" "q standard 10 skipped" "r standard 10 skipped"
    compare 1 A B
    same "$(summary)" "FAIL: 1 broken, 1 same"
    compare 0 B A
}

# answer_becomes STATUS SED_SCRIPT
answer_becomes() {
    sed "$2" A/answers.csv >B/answers.csv
    if cmp -s A/answers.csv B/answers.csv; then fail "'$2' changed nothing"; fi
    compare "$1" A B
}

test_a_changed_answer_fails_but_rounding_does_not() {
    copies A B
    answer_becomes 0 's/,31456116.678640842$/,31456119.1/'
    answer_becomes 1 's/,31456116.678640842$/,31556116.678640842/'
    same "$(count changed answers)" 8
    answer_becomes 1 's/,422101980403$/,422101980404/'
    answer_becomes 1 's/1,13859,458734/1,13858,458735/'
    answer_becomes 1 's/,arcs,/,edges,/'
    sed -i 's/"seed": 1/"seed": 2/' B/run.json
    compare 0 A B
    has stdout "answers are not compared"
}

test_the_threshold_and_strictness() {
    made_up A G1 "p standard 10"
    made_up B G1 "p standard 11"
    compare 1 A B
    compare 1 A B --threshold 8
    compare 0 A B --threshold 20% --strict
    same "$(summary)" "PASS: 1 same"
    compare 2 A B --threshold -1
    SPREAD=0.2 made_up noisy G1 "p standard 10"
    compare 0 A noisy
    compare 1 A noisy --strict
    says "$(summary)" "--strict fails 1"
}

test_noise_that_could_hide_twice_the_time_judges_nothing() {
    made_up A G1 "p standard 10"
    SPREAD=1.6 made_up B G1 "p standard 20"
    compare 3 A B
    same "$(summary)" "NOTHING JUDGED: 1 unclear"
    SPREAD=1.95 made_up C G1 "p standard 2000"
    compare 1 A C
}

test_a_slow_host_does_not_excuse_twice_the_time() {
    made_up A G1 "p standard 10"
    CONTROL=2 made_up B G1 "p standard 20"
    compare 1 A B
}

test_speed_is_not_judged_across_a_variable_that_serializes() {
    made_up A G1 "p standard 10"
    made_up B G1 "p standard 20"
    describe A '"environment": {}'
    describe B '"environment": {"CUDA_LAUNCH_BLOCKING": "1"}'
    compare 3 A B
    has stdout "CUDA_LAUNCH_BLOCKING differs: unset in A, 1 in B"
    compare 3 B A
    sed -i 's/BLOCKING": "1"/BLOCKING": "0"/' B/run.json
    compare 1 A B
    has stdout "CUDA_LAUNCH_BLOCKING differs: unset in A, 0 in B"
}

test_a_machine_that_pages_differently_is_noted() {
    local options=(saxpy --size tiny --variant uvm --reps 1 --no-trace)
    FAULTLINE_EMULATOR=pose_as_gpu=1 run 0 "${options[@]}"
    mv out A
    FAULTLINE_EMULATOR=pose_as_gpu=1,concurrent=0 run 0 "${options[@]}"
    "$FAULTLINE" compare A out >stdout || : # the times are of no interest
    has stdout "the concurrent managed access differs: true in A, false in B"
    lacks stdout "pageable memory access"
}

test_speed_is_not_judged_across_a_change_of_method() {
    local change
    both_scenarios A "p standard 10 10 10 5 5"
    both_scenarios slow "p standard 20 20 20 10 10"
    compare 1 A slow
    for change in '"host_threads": 1/8 against 1 host threads' '"host_pages": "small"/huge against small host pages' \
        '"timed_with_tracing": true/only one was timed with tracing on'; do
        rm -rf B
        cp -r slow B
        sed -i -E "s/${change%%:*}: [^,}]*/${change%/*}/" B/run.json
        compare 3 A B
        says "$(tr -s ' \n' ' ' <stdout)" "${change#*/}"
        compare 3 B A
        compare 1 B A --strict
    done
    made_up release_0_1_0 G1 "p standard 300"
    compare 3 release_0_1_0 A
    has stdout "different methods"
}

test_a_steady_round_that_is_5_percent_slower_fails_alone() {
    both_scenarios A "p standard 100 10 10 10 10" "q standard 100 10 10 10 10"
    both_scenarios B "q standard 100 10 10 10 10" "p standard 100 10 10 10 11"
    compare 1 A B
    same "$(count slower total_ms) $(count slower steady_ms) $(count same steady_ms)" "0 1 1"
    compare 0 A B --figure total_ms
    compare 1 A B --figure steady_ms
    lacks stdout total_ms
}

test_5_percent_is_found_in_five_processes_on_a_steady_host() {
    local before=() after=() name
    for name in {a..l}; do
        before+=("$name standard 100 10 10 10 10 1 0.005")
        after+=("$name standard 100 10 10 10 11 1 0.005")
    done
    PROCESSES=5 both_scenarios A "${before[@]}"
    PROCESSES=5 both_scenarios B "${after[@]}"
    compare 1 A B
    same "$(count slower total_ms) $(count slower steady_ms)" "0 12"
    lacks stdout unsteady
}

# The same command three times, on an H200 whose link ran at half its rate for seconds on end.
test_identical_runs_on_an_unsteady_host_raise_no_alarm() {
    local a b runs=$ROOT/tests/unsteady-host
    for a in 1 2 3; do
        for b in 1 2 3; do
            compare 0 "$runs/$a" "$runs/$b"
            has stdout "the host was unsteady"
        done
    done
    cp -r "$runs/2" B
    scale B 3 . steady_ms
    compare 1 "$runs/1" B
    holds "$(count slower steady_ms) > 12 / 2"
}

# A kernel's first use and its steady rounds differ by up to 8% in these runs, and that is not noise.
test_slower_kernels_are_found_on_an_unsteady_host() {
    cp -r "$ROOT/tests/unsteady-host/2" B
    TABLE=traced scale B 1.2 . kernel_ms
    compare 1 "$ROOT/tests/unsteady-host/1" B
    same "$(count slower kernel_ms)" 12
}

test_strict_passes_on_a_steady_host_with_one_traced_process() {
    local table
    cp -r "$ROOT/tests/unsteady-host/1" A
    for table in samples traced; do # each variant's first measurements replace its later ones
        awk -F, -v OFS=, '{
            for (i = 8; i <= NF; i++) if (($2, i) in first) $i = first[$2, i]; else first[$2, i] = $i
        } 1' "$ROOT/tests/unsteady-host/1/$table.csv" >"A/$table.csv"
    done
    cp -r A B
    compare 0 A B --strict
    same "$(count same total_ms) $(count same steady_ms)" "12 12"
    TABLE=traced scale B 1.08 . kernel_ms
    compare 0 A B
    compare 1 A B --strict
}

test_json_holds_the_verdicts_and_nothing_else() {
    made_up A 'G\"1' "p standard 10"
    made_up B G2 "p standard 20"
    compare 1 A B --json
    same "$(sed -n '1p;$p' stdout | xargs)" "{ }"
    local member
    for member in '"result": "fail"' '"exit_status": 1' '"slower": 1' '"workload": "p"' \
        '"metric": "total_ms"' '"verdict": "slower"' '"fails": true' '\"G\\\"1\" in A'; do
        has stdout "$member"
    done
    near "$(sed -n 's/^ *"ratio": \(.*\),/\1/p' stdout)" 2 0.01
}

# ceilings FILE PINNED_GB_S LAUNCH_US
ceilings() {
    echo "{\"format_version\": 1, \"device\": {\"name\": \"G1\"}, \"ceilings\":
        {\"pinned_h2d_gb_s\": $2, \"launch_us\": $3, \"paging_h2d_gb_s\": null}}" >"$1"
}

test_two_calibrations() {
    ceilings good.json 50 5
    ceilings node.json 47 5.3
    compare 0 good.json node.json
    same "$(summary)" "PASS: 2 same"
    compare 1 good.json node.json --threshold 5
    mkdir node
    ceilings node/calibration.json 25 2
    compare 1 good.json node
    grep -q '^slower .* pinned_h2d_gb_s$' stdout
    grep -q '^faster .* launch_us$' stdout
    ceilings node.json 50 10
    compare 1 good.json node.json --json
    has stdout '"kind": "calibrations"'
    ceilings node.json null 5
    compare 1 good.json node.json
    has stdout "not measured in B"
    ceilings node.json null null
    compare 3 node.json good.json
    made_up A G1 "p standard 10"
    compare 2 A good.json
    has stderr "two of a kind"
    sed -i s/G1/emulated/ node.json
    compare 2 good.json node.json
    has stderr "emulated device"
}
