# shellcheck shell=bash
# The report and `compare`, on runs whose times are made up so that the right verdict is known.

# shellcheck source=tests/cli/made_up.sh
. "$ROOT/tests/cli/made_up.sh"

test_speed_ups_and_their_geometric_mean() {
    with_figures
    made_up out G1 "a standard 10" "a uvm 20" "a async 5" "b standard 8" "b uvm 64" "b async 8.0001"
    exits 0 "$FAULTLINE" report out
    local mean=("workload=geometric mean" variant=uvm)
    same "$(column out/speedups.csv speedup "${mean[@]}")" 0.250000
    holds "$(column out/speedups.csv speedup_ci_low "${mean[@]}") > 0.248"
    holds "$(column out/speedups.csv speedup_ci_high "${mean[@]}") < 0.252"
    has out/speedups.svg "geometric mean"
    has out/speedups.svg "uvm (2)"
}

test_nothing_is_ranked_or_compared_from_emulated_times() {
    run 0 saxpy --reps 6
    lacks stdout "is best"
    lacks out/index.html "is best"
    lacks out/index.html "time / best"
    [[ ! -e out/verdicts.csv && ! -e out/speedups.csv && ! -e out/speedups.gp ]]
    made_up real G1 "saxpy standard 1"
    exits 2 "$FAULTLINE" compare real out
    has stderr "out was run on the emulated device"
}

test_every_kind_of_figure_in_every_form_and_on_a_page() {
    with_figures
    FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=1 run 0 saxpy --size tiny --reps 2 --set passes=1,2
    local figure case=saxpy/tiny_passes-2
    for figure in winners speedups speedups_steady saxpy/curve1 $case/{scenarios,breakdown,timelines,faults,distribution}; do
        has "out/$figure.svg" "</svg>"
        has "out/$figure.pdf" %PDF
        has "out/$figure.png" PNG
        has "out/$figure.csv" workload,
    done
    has out/saxpy/curve1.svg "saxpy against passes"
    has out/$case/faults.svg ">512.0 KiB<"
    # The curve is on two pages. Whether a timeline is also drawn magnified depends on its times.
    local figures=$((15 + $(find out -name steps.svg | wc -l)))
    same "$(pages out | grep -o '<img' | wc -l)" $figures
    same "$(pages out | grep -o '>CSV<' | wc -l)" $figures
    lacks stderr warning
}

test_a_crowded_timeline_stays_small() {
    with_figures
    run 0 saxpy --variant standard --set n=4 --set threads=32 --set passes=30000
    same "$(cell standard kernels) $(cell standard dropped_records)" "30000 0"
    has out/saxpy/timelines.svg "in crowded lanes"
    holds "$(wc -l <out/saxpy/timelines.dat) < 4000"
}

test_a_crowded_lane_is_merged_on_the_page_and_keeps_its_count() {
    run 0 saxpy --variant standard --set n=4 --set threads=32 --set passes=45000
    has out/index.html "crowded lanes are merged"
    holds "$(wc -c <out/index.html) < 3000000"
    # A lane is a line of events, and the eighth field of a merged one is its count. Kernels are the seventh lane.
    same "$(grep -A 7 '"lanes":\[$' out/index.html | tail -n 1 | grep -oE '\[[0-9.,]+\]' | tr -d '[]' |
        awk -F, '{ count += NF > 7 ? $8 : 1 } END { print count }')" 45000
}

test_the_first_page_names_the_policy_for_many_uses_though_it_is_best_in_neither_scenario() {
    both_scenarios out "a staged 10 10 30 10 30" "a pinned 5000 10 10 10 10" "a registered 100 10 12 10 12"
    report 0 out
    same "$(sed -n 's/.*"text strong">\(.*\)<.*/\1/p' out/index.html | xargs)" "staged pinned registered"
    has out/index.html "registered for 10 uses, registered for 100, and registered for 1,000"
}

test_an_emulated_first_page_has_each_policys_bytes_and_faults() {
    run 0 saxpy gemv --size tiny --variant standard,uvm --reps 1
    local faults
    faults=$(column out/summary.csv gpu_faults workload=saxpy variant=uvm)
    grep -Eq ">saxpy</a>.*<td>1.50</td><td>[0-9.]+</td><td class=gap></td><td>$faults</td></tr>" out/index.html
}

test_a_run_says_a_skip_once_and_tells_a_findings_remedies_apart() {
    FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=0 run 0 saxpy gemv --size tiny --variant standard,uvm --reps 1
    same "$(grep -c 'faultline:   uvm: skipped: ' stderr)" 1
    same "$(column out/summary.csv status variant=uvm | paste -sd ,)" skipped,skipped
    run 0 embedding --size medium --variant standard
    has stdout "pageable copies, once: Copy from or to pinned memory"
    has stdout "pageable copies, repeated: Allocate the host buffer"
}

test_a_page_says_a_reason_and_a_remedy_once() {
    FAULTLINE_EMULATOR=pose_as_gpu=1 MANAGED=0 run 0 saxpy --size tiny --variant standard,uvm,uvm_prefetch --reps 1
    same "$(grep -c 'skipped: ' out/index.html)" 1
    has out/index.html "uvm, uvm_prefetch skipped: "
    run 0 saxpy --variant standard,async
    holds "$(column out/findings.csv finding finding=pageable_copies | wc -l) > 1"
    same "$(grep -c cudaMallocHost out/index.html)" 1
    has out/index.html "It is not cudaMemcpyAsync."
}

verdict() { awk -v workload="$1" 'NF > 4 && $(NF - 3) == workload { print $1 }' stdout; }

test_compare_gives_each_row_a_verdict() {
    made_up A G1 "p standard 10" "q standard 10" "r standard 10" "t standard 10" "u standard 1"
    made_up B G2 "v standard 1" "r standard 9" "q standard 10.5" "p standard 10.01" \
        "t standard 1 wrong"
    exits 1 "$FAULTLINE" compare A B
    same "$(verdict p) $(verdict q) $(verdict r) $(verdict t)" "same slower faster broken"
    has stdout "only in A: u standard"
    has stdout "only in B: v standard"
    has stdout 'the GPU differs: "G1" in A, "G2" in B'
    SPREAD=0.2 made_up C G1 "q standard 10.5"
    exits 0 "$FAULTLINE" compare A C
    same "$(verdict q)" unclear
}

test_compares_exit_status() {
    made_up A G1 "p standard 10" "q standard 10"
    made_up B G1 "p standard 5"
    made_up C G1 "z standard 5"
    exits 0 "$FAULTLINE" compare A B
    lacks stdout differs
    exits 1 "$FAULTLINE" compare B A
    exits 3 "$FAULTLINE" compare A C
    exits 2 "$FAULTLINE" compare A B --figure speed
    exits 2 "$FAULTLINE" compare A
}

test_a_slower_machine_is_not_a_slower_program() {
    made_up A G1 "p standard 10"
    CONTROL=1.1 made_up B G1 "p standard 11"
    CONTROL=0.9 made_up C G1 "p standard 11"
    CONTROL=1.1 made_up D G2 "p standard 11"
    exits 0 "$FAULTLINE" compare A B
    same "$(verdict p)" unclear
    has stdout "the machine's own speed changed"
    exits 1 "$FAULTLINE" compare A C
    exits 1 "$FAULTLINE" compare A D
}

test_rows_whose_input_changed_are_not_compared() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    local options=(BN --input data.csv --set iterations=1 --variant standard --reps 3)
    printf 'a,b\n0,0\n1,1\n' >data.csv
    run 0 "${options[@]}"
    mv out before
    echo 0,1 >>data.csv
    run 0 "${options[@]}"
    exits 3 "$FAULTLINE" compare before out
    has stdout "the input files differ"
}

test_short_steps_get_a_timeline_of_their_own() {
    run 0 saxpy --variant standard
    sed -i '/"name":"free"/s/"dur":[0-9.]*/"dur":9000000.000/' out/saxpy/standard.trace.json
    with_figures
    exits 0 "$FAULTLINE" report out
    has out/saxpy/steps.svg "since the inputs were in place"
    holds "$(sed -n 's/^set xrange .0:\(.*\)]/\1/p' out/saxpy/steps.gp) < $(cell standard total_ms)"
}

test_a_run_whose_traces_were_removed_still_reports() {
    run 0 saxpy
    cp out/findings.csv before.csv
    has before.csv demand_paging
    rm out/saxpy/uvm*.trace.json
    with_figures
    exits 0 "$FAULTLINE" report out
    has out/index.html "3 rows' traces are not in this folder"
    lacks out/index.html uvm.trace.json
    cmp before.csv out/findings.csv
}

test_a_sweep_is_found_though_its_first_size_has_one_case() {
    run 0 saxpy --variant standard --size tiny,small --set n=64 --set passes=1,2
    sed -i '/,tiny,n=64;passes=2,/d' out/*.csv
    sed -i 's/"finished": true/"finished": false/' out/run.json
    exits 1 "$FAULTLINE" report out --out drawn # with no gnuplot
    has drawn/index.html "saxpy, small, passes=2"
    has drawn/saxpy/curve1.gp "saxpy against passes"
}

test_figures_do_not_depend_on_the_locale() {
    localedef -i de_DE -f ISO-8859-1 ./comma 2>/dev/null || skip "there is no German locale to compile"
    same "$(env "LOCPATH=$PWD" LC_ALL=comma printf %.1f 1)" 1,0
    with_figures
    made_up stored "GPÜ" "a standard 10.5" "a uvm 20.25"
    LC_ALL=C exits 0 "$FAULTLINE" report stored --out plain
    exits 0 env "LOCPATH=$PWD" LC_ALL=comma "$FAULTLINE" report stored --out local
    has local/speedups.svg "GPÜ"
    diff -r -x '*.pdf' -x .faultline-manifest.json plain local
}
