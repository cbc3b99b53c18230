# shellcheck shell=bash
# Verdicts, on runs whose times are made up so that the right ones are known.

# shellcheck source=tests/cli/made_up.sh
. "$ROOT/tests/cli/made_up.sh"

verdict() { column out/verdicts.csv "$1" "workload=$2" "scenario=$3"; }

# Once: standard 100, staged 102, uvm 104 but erratic, pinned 150, pipelined 195.
# Reused: pipelined 20, pinned 40, and the others 80 or more.
five_policies() {
    both_scenarios out "a standard 20 10 70 10 70 4" "a async 20 10 40 10 5 3" "a staged 22 10 70 10 72" \
        "a uvm 4 30 70 30 70 4 0.3" "a pinned 110 10 30 10 30" "a pipelined 175 10 10 10 10" "$@"
}

test_each_scenario_has_its_best_tied_and_undecided_policies() {
    five_policies "b standard 1 1 8 1 8" "b async 1 1 4 1 4"
    report 0 out
    same "$(head -1 out/verdicts.csv)" workload,size,params,scenario,best,tied,undecided,speedup,why
    # async is faster still, but it is no policy.
    same "$(verdict best a once), $(verdict tied a once), $(verdict undecided a once)" "standard, staged, uvm"
    same "$(verdict best a steady), $(verdict tied a steady)$(verdict undecided a steady)" "pipelined, "
    same "$(verdict speedup a once) $(verdict speedup a steady)" "1.000000 4.000000"
    same "$(verdict best b once)$(verdict why b once)" "fewer than two policies were measured"
    same "$(column out/speedups_steady.csv speedup workload=a variant=pinned)" 2.000000
    local file
    for file in stdout out/a/case1/index.html; do
        has $file "standard is best, at 100.0 ms; tied: staged; undecided: uvm"
        has $file "pipelined is best, at 20.00 ms, 4.00x over standard"
        has $file "kernel time under standard -25.0% (-25."
    done
    same "$(tail -2 stdout | xargs)" \
        "a standard 1.00x 1 1 pipelined 4.00x - - 3 uses pipelined b - - - - - - - - - -"
    same "$(unwrapped | grep -c 'tracing changed total ms by +10% (max +10%) and steady ms by +25%')" 1
    has out/index.html "G1 at PCI address 0000:3b:00.0"
    has out/index.html "with 8 threads"
}

test_a_policy_is_ranked_by_its_cp_async_row_where_only_that_ran() {
    made_up out G1 "a standard 5 wrong" "a async 10" "a pinned_async 20" "a uvm 10.1" "a zerocopy 10.2"
    report 0 out
    same "$(verdict best a once), $(verdict tied a once)" "standard, uvm zerocopy"
    has stdout "standard (with cp.async) is best, at 10.00 ms"
    says "$(verdict why a once)" "standard leads pinned by 2.00"
    same "$(column out/verdicts.csv scenario)" once
    [[ ! -e out/speedups_steady.csv ]]
}

# Each reason's lead, less what is saved, plus what is lost.
left_over() {
    column "$1" why | sed -En 's/.*, or ([0-9.]+) ms: it saves /\1 - (/p' |
        sed -E 's/; it loses /) + (/; s/ in [^,)]*//g; s/,/ +/g; s/$/)/'
}

test_the_reason_is_against_the_nearest_slower_policy_and_adds_up() {
    five_policies
    # The parts are one repetition's, which need not have taken the median time.
    sed -i 's/,150,40,110,10,30,/,150,40,121,11,33,/' out/summary.csv
    report 0 out
    [[ $(verdict why a once) =~ ^standard\ leads\ pinned\ by\ 1\.(50|49).*saves\ (90|89).*allocation\;\ it\ loses\ 40\.0\ in\ transfers ]]
    says "$(verdict why a steady)" "pipelined leads pinned by "
    cp -r "$ROOT/tests/fixtures/format1" old
    report 0 old
    local sum sums
    mapfile -t sums < <(left_over out/verdicts.csv && left_over old/verdicts.csv)
    holds "${#sums[@]} > 2"
    for sum in "${sums[@]}"; do holds "($sum) ^ 2 < 1e-18"; done
}

test_the_break_even_count() {
    five_policies "same standard 9 1 9 1 9" "same pinned 1 1 1 1 1" \
        "close standard 1 1 9 1 9.2" "close pinned 9 1 9 1 9" \
        "open standard 1 1 9 1 9.5 1 0.3" "open pinned 9 1 9 1 9"
    report 0 out
    # Two uses take 180 ms against 215, and three 260 against 235.
    [[ $(unwrapped) =~ pipelined\ pays\ from\ 3\ uses:\ it\ costs\ 9[45].*more\ than\ standard\ once,\ and\ saves\ (59|60) ]]
    same "$(tail -3 stdout | grep -o 'none\|not known' | xargs)" "none none not known"
    has stdout "none: pinned is best for any number of uses"
    has stdout "none: standard is within 5% of the best for any number of uses"
    has stdout "not known: pinned was not shown to beat standard when reused"
}

# zerocopy is slower than registered in every round, but ran only while the machine was quick.
test_advice_for_many_uses_agrees_with_the_verdicts() {
    both_scenarios out "a staged 10 10 30 10 30" "a registered 65 10 20 10 20" "a zerocopy 100 10 23 10 23"
    awk -F, -v OFS=, 'NR > 1 && $5 <= 3 { $6 *= 0.8; $7 *= 0.8 } $2 != "zerocopy" || $5 <= 3' out/samples.csv >kept
    mv kept out/samples.csv
    sed -i 's/,ok,133,33,/,ok,106.4,26.4,/; s/,ok,95,30,/,ok,85,30,/' out/summary.csv
    report 0 out
    local file
    for file in stdout out/index.html; do
        has $file "registered for 10 uses, registered for 100, and registered for 1,000"
        has $file "registered pays from 6 uses"
    done
    # What registered costs once is what staged leads it by.
    has stdout "or 45.0 ms"
    has stdout "it costs 45.0"
}

# Over 1,000 uses, a round that is 2% quicker pays for pinned's allocation. The cases are a gap that
# is shown, the same gap amid noise, and a large gap amid more noise.
test_advice_for_many_uses_does_not_rest_on_a_small_gap_that_may_be_noise() {
    local case steps spread wanted
    for case in "10.4 0 pinned" "10.4 0.1 registered" "14 0.6 pinned"; do
        read -r steps spread wanted <<<"$case"
        rm -rf out
        both_scenarios out "a pinned 280 10 10 10 10" "a registered 40 10 10 10 $steps 0 $spread"
        report 0 out
        same "$(verdict best a steady)" pinned
        has stdout "and $wanted for 1,000"
    done
}

# That is what a default run gives a slow variant.
test_five_processes_of_one_sample_give_a_speed_up_its_interval() {
    both_scenarios out "a standard 20 10 70 10 70" "a pinned 10 10 30 10 30"
    awk -F, 'NR == 1 || ($5 <= 5 && !seen[$2, $5]++)' out/samples.csv >kept
    mv kept out/samples.csv
    report 0 out
    holds "$(column out/speedups.csv speedup_ci_low variant=pinned) > 1.95"
    holds "$(column out/speedups.csv speedup_ci_high variant=pinned) < 2.05"
}

test_the_baseline_can_be_chosen() {
    five_policies
    report 0 out --baseline pinned
    same "$(verdict speedup a once) $(verdict speedup a steady)" "1.500000 2.000000"
    same "$(column out/speedups.csv baseline variant=standard)" pinned
    has out/speedups_steady.gp "Speed-up over pinned, reused"
    report 2 out --baseline zerocopy --out other
    has stderr "the baseline, zerocopy, is not in out, which has standard, async"
    made_up without G1 "a uvm 8" "a pinned 2"
    report 2 out without --baseline standard --out other
    [[ ! -e other ]]
    report 0 without
    has stdout "pinned is best, at 2.000 ms, 4.00x over uvm"
}

test_a_run_remembers_its_baseline() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    local options=(saxpy --size tiny --reps 1 --no-trace --variant "pinned,standard,zerocopy")
    refused "the baseline, async, is not among the variants to run" "${options[@]}" --baseline async
    run 0 "${options[@]}" --baseline ZeroCopy --warm
    report 0 out
    same "$(column out/speedups.csv baseline | xargs)" "zerocopy zerocopy"
    same "$(column out/verdicts.csv scenario)" warm
    lacks stdout "used once"
}

# with_pageable_copies: gives out's `standard` row the trace of a run that has that finding.
with_pageable_copies() {
    cp "$1" out/standard.trace.json
    printf '%s\n' workload,variant,size,params,buffer a,standard,large,n=1,x >out/buffers.csv
    sed -i '1s/$/,trace/; 2s/$/,standard.trace.json/; 3,$s/$/,/' out/summary.csv
    report 0 out
}

test_no_finding_contradicts_the_verdict() {
    run 0 saxpy --set n=2^22 --variant standard
    mv out/saxpy/standard.trace.json trace
    rm -r out
    five_policies
    with_pageable_copies trace
    says "$(unwrapped)" "; pinned does not pay when used once, but pays when reused"
    has stdout "cudaMallocHost"
    rm -r out
    both_scenarios out "a standard 1 1 8 1 8" "a pinned 90 1 8 1 8" "a staged 1 1 3 1 3"
    with_pageable_copies trace
    says "$(unwrapped)" "; staged pays, used once or reused"
    rm -r out
    both_scenarios out "a standard 1 1 1 1 1" "a pinned 9 1 1 1 1"
    with_pageable_copies trace
    same "$(column out/findings.csv remedy finding=pageable_copies | sort -u)" \
        "None. Measured here: pinned does not pay, used once or reused."
    lacks stdout pageable
    lacks out/index.html "cudaMallocHost"
}

test_the_terminal_is_narrow_and_says_a_note_once() {
    exits 1 "$FAULTLINE" report "$ROOT/tests/fixtures/h200-0.1.0" --out out # with no gnuplot
    holds "$(wc -L <stdout) < 120"
    same "$(grep -c 'faults and migrations not recorded' stdout)" 1
    same "$(grep -c 'taken with tracing on' stdout)" 1
}

test_figures_and_machines_show_both_scenarios() {
    both_scenarios out a:n={1,2}" standard 20 10 70 10 70" a:n={1,2}" pinned 110 10 30 10 30"
    report 0 out
    has out/a/curve1.gp "steady time (ms)"
    has out/a/case1/scenarios.dat "10 40 -5.330 -4.670"
    made_up old G2 "a standard 10" "a pinned 5"
    report 0 out old --out side
    local row=(side/machines.csv params=n=1 variant=pinned)
    same "$(column "${row[0]}" fastest "${row[@]:1}" | xargs)" "standard pinned"
    same "$(column "${row[0]}" steady_fastest "${row[@]:1}" | xargs)" pinned
    same "$(column "${row[0]}" steady_speedup "${row[@]:1}" | xargs)" 2.000000
    has side/machines_steady.gp "pinned, 40.00 ms: clear"
    has side/index.html "pinned is best, at 40.00 ms, 2.00x over standard"
}

test_a_curve_has_a_variant_that_its_first_case_lacks() {
    both_scenarios out a:n={1,2,3}" standard 20 10 70 10 70" a:n={2,3}" streamed 10 10 30 10 30"
    report 0 out
    same "$(column out/a/curve1.csv setting variant=streamed "metric=total time (ms)" | xargs)" "2 3"
}

test_noisy_rows_are_counted_among_those_measured() {
    made_up out G1 {a,b}" standard 10" {a,b}" uvm 1 skipped"
    sed -i '1s/$/,noisy/; 2s/$/,yes/; 3,$s/$/,/' out/summary.csv
    report 0 out
    has out/index.html "In 1 of 2 measured rows"
}

test_machines_side_by_side_name_a_variable_that_changes_the_times() {
    made_up one G1 "a standard 10" "a pinned 5"
    made_up two G2 "a standard 10" "a pinned 5"
    sed -i 's/"seed"/"environment": {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE": "50"}, &/' two/run.json
    report 0 one two --out side
    has side/index.html "G2: Measured with CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50"
}
