# shellcheck shell=bash
# Steady rounds, the traced process, the host side, and keeping one method throughout a run.

SMALL=(saxpy --size tiny --set n=16384 --reps 1 --warmup 0)

distinct() { column "$@" | sort -u | xargs; }
recorded() { sed -n "s/^ *\"$1\": \"\?\([^\"]*[^\",]\).*/\1/p" "${2:-out}/run.json" | uniq; }

test_no_variant_passes_a_steady_round_on_the_last_output() {
    local variant
    for variant in standard zerocopy uvm; do
        planted 1 lazy --variant $variant
        same "$(cell $variant reason | cut -d ';' -f 1)" "steady run: 1 of 192 comparisons failed"
    done
}

test_nor_on_the_last_scratch() {
    planted 1 lazy_scratch --variant standard --no-trace
    says "$(cell standard reason)" "steady run: 1 of 192"
    planted 1 lazy_scratch --variant uvm --no-trace
    says "$(cell uvm reason)" "poisoned steady run: 1 of 192"
}

test_every_input_and_output_crosses_the_link_in_a_steady_round() {
    local variant bytes=$((1 << 21))
    run 0 vector_add --set n=$bytes --variant standard,pinned,pipelined,staged,registered,graph,uvm,uvm_prefetch,uvm_pipelined
    for variant in standard pinned pipelined staged registered graph; do
        same "$(cell $variant steady_h2d_bytes) $(cell $variant steady_d2h_bytes)" "$((2 * bytes)) $bytes"
    done
    for variant in uvm uvm_prefetch uvm_pipelined; do # the pages of all three go both ways
        same "$(cell $variant steady_h2d_bytes) $(cell $variant steady_d2h_bytes)" "$((3 * bytes)) $((3 * bytes))"
    done
}

test_times_are_untraced_and_counts_come_from_a_process_of_their_own() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    run 0 "${SMALL[@]}" --variant standard,uvm --processes 2
    same "$(recorded timed_with_tracing)" false
    same "$(column out/samples.csv process variant=uvm h2d_bytes= kernel_ms= | xargs)" "1 2"
    same "$(column out/traced.csv scenario variant=uvm process=0 | xargs)" "once steady steady"
    same "$(distinct out/traced.csv h2d_bytes variant=standard) $(cell standard steady_h2d_bytes)" "131072 131072"
    same "$(cell uvm h2d_bytes)" 131072
    same "$(cell uvm traced_total_ms)" "$(column out/traced.csv total_ms variant=uvm scenario=once)"
    same "$(cell uvm kernel_ms)" "$(column out/traced.csv kernel_ms variant=uvm scenario=once)"
    local time
    for time in total_ms steady_ms; do
        near "$(cell uvm $time)" "($(column out/samples.csv $time variant=uvm | paste -sd +)) / 2" 1e-4
    done
    sed -i '$d' out/traced.csv
    report 2 out
    has stderr "traced.csv has 2 rounds"
    run 0 "${SMALL[@]}" --variant standard --no-trace
    [[ ! -e out/traced.csv ]]
    same "$(cell standard h2d_bytes),$(cell standard traced_total_ms)" ,
    holds "$(cell standard steady_ms) > 0"
}

# most_holders BUG ARGUMENT...: how many of two variants held buffers at once.
most_holders() {
    planted 0 "$1" --variant standard,pinned --reps 1 --warmup 0 --no-trace "${@:2}"
    sed -n 's/.*holders: //p' stderr | sort | tail -1
}

test_steady_rounds_are_interleaved_only_if_the_buffers_are_large_and_have_room() {
    (($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) > 3 << 20)) || skip "under 3 GiB of memory is available"
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    same "$(most_holders large_tells_holders)" 2
    same "$(most_holders tells_holders)" 1
    same "$(most_holders large_tells_holders --oversubscribe 0.1)" 1
    FAULTLINE_EMULATOR+=,memory=2^29
    same "$(most_holders large_tells_holders)" 1
}

test_a_warm_run_has_no_steady_rounds() {
    run 0 "${SMALL[@]}" --variant standard --warm
    same "$(recorded steady),$(cell standard steady_ms)" false,
}

# host_side ARGUMENT...: what every process of a run finds that it has.
host_side() {
    planted 0 tells_host_side --variant standard --size tiny --reps 1 --processes 2 "$@"
    sed -n 's/.*: \([0-9]* threads, .*\)/\1/p' stderr | sort -u
}

test_the_host_side_is_used_and_recorded() {
    says "$(host_side)" "1 threads, huge pages"
    same "$(recorded pci) $(recorded placement)" "null null"
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    says "$(host_side --host-threads 3 --host-pages SMALL)" "3 threads, small pages"
    same "$(recorded host_threads) $(recorded host_pages) $(recorded pci)" "3 small 0000:00:00.0"
    refused "--host-pages is 'large'; it must be huge or small" saxpy --host-pages large
    refused "--host-threads is '0'" saxpy --host-threads 0
}

# sets MASK: hwloc's attributes for an object that has those CPUs, and the nodes of the same numbers.
sets() { echo "cpuset='$1' complete_cpuset='$1' nodeset='$1' complete_nodeset='$1'"; }

# Two NUMA nodes of one CPU each. The GPU is on the second.
two_nodes() {
    tr "'" '"' >topology.xml <<END
<?xml version='1.0' encoding='UTF-8'?>
<topology version='2.0'>
<object type='Machine' os_index='0' $(sets 0x3) allowed_cpuset='0x3' allowed_nodeset='0x3'>
<object type='Package' os_index='0' $(sets 0x1)>
<object type='NUMANode' os_index='0' $(sets 0x1)/>
<object type='PU' os_index='0' $(sets 0x1)/>
</object>
<object type='Package' os_index='1' $(sets 0x2)>
<object type='NUMANode' os_index='1' $(sets 0x2)/>
<object type='PU' os_index='1' $(sets 0x2)/>
<object type='PCIDev' pci_busid='0000:00:00.0' pci_type='0302 [10de:2330] [10de:16c1] a1'/>
</object>
</object>
</topology>
END
    export HWLOC_XMLFILE=$PWD/topology.xml HWLOC_THISSYSTEM=1
}

placement() { echo "$(recorded numa_node) $(recorded on_that_node) $(recorded cpus)"; }

test_a_run_moves_to_the_gpus_node_but_never_leaves_its_cpus() {
    [[ $(taskset -c 0,1 nproc) == 2 ]] || skip "CPUs 0 and 1 are not both available"
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    two_nodes
    taskset -cp 0,1 $$
    same "$(host_side)" "1 threads, huge pages, on cpu1."
    same "$(placement)" "1 true 1"
    taskset -cp 0 $$
    same "$(host_side)" "1 threads, huge pages, on cpu0."
    same "$(placement)" "1 false 0"
    taskset -cp 0,1 $$
    sed -i /PCIDev/d topology.xml
    same "$(host_side)" "2 threads, huge pages, on cpu0 cpu1."
    same "$(placement)" "null null 0-1"
}

test_resuming_keeps_the_method_and_refuses_another() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1 FAULTLINE_CONFIGS=$ROOT/configs FAULTLINE=$BUILD/tests/faultline
    local other options=(planted --set bug=tells_host_side --variant "standard,pinned" --size tiny --reps 1)
    run 0 "${options[@]}"
    unfinish out
    sed -i 's/"host_threads": [0-9]*/"host_threads": 17/' out/run.json # no machine's default
    for other in "--host-threads 2" "--host-pages small"; do
        # shellcheck disable=SC2086 # an option and its value
        exits 2 "$FAULTLINE" run "${options[@]}" --device emulated --out out --resume $other
        has stderr "its 'method'"
    done
    exits 0 "$FAULTLINE" run --resume --out out
    has stderr "17 threads, huge pages"
    same "$(column out/traced.csv variant | xargs)" "standard standard standard pinned pinned pinned"
}

test_a_run_of_the_first_release_is_finished_by_its_own_method() {
    run 0 "${SMALL[@]}" --variant standard,pinned
    unfinish out
    sed -i '/"method": {/,/}/d' out/run.json
    exits 0 "$FAULTLINE" run --resume --out out
    same "$(cell pinned status),$(cell pinned steady_ms),$(recorded host_threads)" ok,,
}

test_shards_are_merged_only_if_their_method_is_the_same() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    local other options=(saxpy --size tiny --set "n=8,16" --reps 1 --variant standard --host-threads 2)
    run 0 "${options[@]}" --shard 1/2
    mv out first
    for other in "--host-threads 1" "--host-pages small"; do
        # shellcheck disable=SC2086 # an option and its value
        run 0 "${options[@]}" --shard 2/2 $other
        report 2 first out --out merged
        has stderr "they differ in their method"
    done
    run 0 "${options[@]}" --shard 2/2
    report 0 first out --out merged
    same "$(recorded host_threads merged)" 2
    diff <(tail -qn +2 first/traced.csv out/traced.csv) <(tail -n +2 merged/traced.csv)
}

# set_times VARIANT TOTAL_MS STEADY_MS: of its stored samples.
set_times() {
    awk -F , -v OFS=, -v variant="$1" -v total="$2" -v steady="$3" '
        { sub(/"emulated, /, "\"emulated@ ") }
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        $2 == variant { $at["total_ms"] = total; $at["steady_ms"] = steady }
        { sub(/@/, ","); print }' out/samples.csv >edited
    mv edited out/samples.csv
}

# The stored times are made up, and so far from any real one that the real one cannot matter.
test_a_case_that_was_partly_resumed_has_break_even_counts() {
    export FAULTLINE_EMULATOR=pose_as_gpu=1
    run 0 "${SMALL[@]}" --variant standard,pinned,staged --processes 6 --no-trace
    unfinish out
    set_times standard 0.000001 900000
    set_times pinned 2000000 100000
    exits 0 "$FAULTLINE" run --resume --out out
    same "$(column out/summary.csv break_even_rounds | paste -sd ,)" ,4,2
    unfinish out
    set_times pinned 2000000 900000
    exits 0 "$FAULTLINE" run --resume --out out
    same "$(column out/summary.csv break_even_rounds | paste -sd ,)" ,,2
}
