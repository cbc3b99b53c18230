# shellcheck shell=bash
# --shard, merging, and the Slurm script.

SMALL=(saxpy --set "n=8,16,24" --variant "standard,uvm")

# shards N PREFIX ARGUMENT...: runs every shard, into PREFIX1 to PREFIXN.
shards() {
    local k
    for ((k = 1; k <= $1; k++)); do
        exits 0 "$FAULTLINE" run --device emulated --shard "$k/$1" --out "$2$k" "${@:3}"
    done
}

# What a run holds, less its times and the figures that depend on them.
contents() {
    cut -d, -f1-8 "$1/summary.csv"
    column "$1/summary.csv" trace
    cut -d, -f1-7 "$1/samples.csv"
    cat "$1/answers.csv" "$1/buffers.csv"
    cut -d, -f1-7 "$1/findings.csv" | sort
    sed -n '/^  "cases"/,/^  ]/p' "$1/run.json"
    (cd "$1" && find . -type f | grep -Ev '\.(gp|dat|svg|png|pdf)$|/steps\.csv$' | sort)
}

cases_of() { column "$1/summary.csv" params variant=standard | xargs; }

test_merged_shards_hold_exactly_the_unsharded_run() {
    local options=(saxpy nw saxpy --variant "uvm,standard" --size "tiny,small" --reps 2
        --set "n=8,2^3,65536" --set length_a=30 --set length_b=20)
    run 0 "${options[@]}"
    shards 3 s "${options[@]}"
    checksums s? >before
    report 0 s3 s1 s2 --out "all of it"
    diff <(contents out) <(contents "all of it")
    local table
    for table in summary samples answers buffers findings; do
        diff <(tail -qn +2 s?/$table.csv | sort) <(tail -n +2 "all of it/$table.csv" | sort)
    done
    cmp s?/nw/small/uvm.alignment.fasta "all of it/nw/small/uvm.alignment.fasta"
    checksums s? | cmp - before
    has "all of it/run.json" "\"folder\": \"$(realpath s2)\""
    lacks "all of it/index.html" "only shard"
    has s2/index.html "This is only shard 2 of 3."
    exits 0 "$FAULTLINE" run --resume --out "all of it"
    has stderr "already complete"
}

test_shards_are_balanced_in_number_and_in_size() {
    shards 2 s saxpy vector_seq --variant standard --no-trace --size tiny,small --set n=8
    same "$(column s1/summary.csv size | sort | xargs)" "small tiny"
    same "$(column s2/summary.csv size | sort | xargs)" "small tiny"
    shards 2 t saxpy --variant standard --no-trace --set n=8,16 --set passes=1,9
    same "$(cases_of t1)" "n=8;passes=1 n=16;passes=9"
}

test_a_case_too_large_for_a_node_concerns_only_its_own_shard() {
    local options=(saxpy --variant standard --no-trace --set "n=8,2^21,16")
    FAULTLINE_EMULATOR=memory=8388608 run 2 "${options[@]}" --shard 2/3
    has stderr "cannot fit"
    FAULTLINE_EMULATOR=memory=8388608 run 0 "${options[@]}" --shard 3/3
    same "$(cases_of out)" "n=16;passes=1"
    [[ -d out/saxpy/tiny_n-16 ]]
    refused "n is 'many'" saxpy --set n=8,many --shard 1/2
}

# Every workload's first case is dealt, and then 2mm's second, which a small node leaves out.
test_what_one_node_leaves_out_is_named_and_moves_no_other_case() {
    local options=(all --variant standard --no-trace --set "n=64,4096") workloads
    workloads=$(find "$ROOT"/workloads/{micro,realworld} -mindepth 1 -maxdepth 1 -type d | wc -l)
    exits 0 "$FAULTLINE" run "${options[@]}" --device emulated --shard 2/999 --out s2
    FAULTLINE_EMULATOR=memory=8388608 run 0 "${options[@]}" --shard $((workloads + 1))/999
    has stderr "has no cases"
    report 1 s2 out --out merged
    has stderr "Left out: 2mm, tiny: 2mm (n=4096) cannot fit"
    has merged/index.html "Left out: 2mm"
}

test_an_empty_shard_succeeds_and_merges_wherever_it_ran() {
    shards 4 s "${SMALL[@]}"
    has stderr "shard 4/4 has no cases"
    sed -i 's/"cpu": .*/"cpu": "another",/' s4/run.json
    report 0 s4 s1 s2 s3
    same "$(cases_of results/latest)" "n=8;passes=1 n=16;passes=1 n=24;passes=1"
}

test_a_bad_shard_is_refused() {
    local text
    for text in 0/2 3/2 1/0 2 1/2/3 a/b -1/2 1.5/2 /2 1/ 1/99999999999999999999; do
        refused "--shard is '$text'; it must be K/N" saxpy --shard "$text"
    done
}

test_a_shard_from_a_config_file_resumes_as_itself() {
    printf '%s\n' "workload = saxpy" "n = 8, 16, 24" "variant = standard" "shard = 2/2" >exp.conf
    run 0 --config exp.conf
    same "$(cases_of out)" "n=16;passes=1 n=24;passes=1"
    unfinish out
    exits 2 "$FAULTLINE" run --config exp.conf --device emulated --out out --resume --shard 1/2
    has stderr "its 'shard'"
    exits 0 "$FAULTLINE" run --resume --out out
    same "$(cases_of out)" "n=16;passes=1 n=24;passes=1"
}

test_missing_and_unfinished_shards_are_named_and_can_follow() {
    shards 3 s "${SMALL[@]}"
    unfinish s3
    report 1 s1 s3 --out merged
    has stderr "Shard 2 of 3 is missing."
    has stderr "Shard 3, in $(realpath s3), was unfinished."
    has merged/index.html "Shard 2 of 3 is missing."
    has merged/index.html "<th>merged shard</th>"
    rm s2/*.csv # as if killed at its very start
    report 1 s1 s2 s3 --out merged
    has stderr "it has 3 of its 6 rows"
    shards 3 s "${SMALL[@]}" --resume
    report 0 s1 s2 s3 --out merged
    same "$(wc -l <merged/summary.csv) $(wc -l <merged/samples.csv)" "7 7"
    lacks merged/index.html missing.
    report 2 s1 s2 --out merged
    has stderr "never overwritten"
}

# not_merged MESSAGE FOLDER...
not_merged() {
    report 2 "${@:2}" --out merged
    has stderr "$1"
    [[ ! -e merged ]]
}

test_one_shard_is_merged_like_several() {
    shards 3 s "${SMALL[@]}"
    report 1 s2 --out merged
    has stderr "Shards 1, 3 of 3 are missing."
    cmp s2/summary.csv merged/summary.csv
    report 1 s2
    has stderr "This is only shard 2 of 3."
    report 0 s1 s2 s3 --out merged
    same "$(cases_of merged)" "n=8;passes=1 n=16;passes=1 n=24;passes=1"
}

test_a_shard_that_was_killed_while_writing_merges() {
    shards 2 s "${SMALL[@]}"
    sed -i 's/"finished": true/"finished": false/' s2/run.json
    truncate -s -9 s2/summary.csv
    report 1 s1 s2 --out merged
    has stderr "it has 5 of its 6 rows"
    same "$(wc -l <merged/summary.csv) $(wc -l <merged/samples.csv)" "6 6"
}

test_repeated_and_foreign_shards_are_refused() {
    shards 2 s "${SMALL[@]}"
    cp -r s2 copy
    not_merged "s2 and copy are both shard 2/2" s1 s2 copy
    not_merged "s1 and ./s1/ are the same folder" s1 s2 ./s1/
    run 0 "${SMALL[@]}" --shard 2/2 --seed 2
    not_merged "s1 and out are shards of different experiments: they differ in their seed" s1 out
    CUDA_LAUNCH_BLOCKING=1 run 0 "${SMALL[@]}" --shard 2/2
    not_merged "they differ in their environment" s1 out
    run 0 "${SMALL[@]}" --shard 2/3
    not_merged "number of shards" s1 out
    run 0 "${SMALL[@]}" --shard 2/2 --set n=9,16,24
    not_merged "parameters or input files" s1 out
    local table
    for table in summary samples answers buffers; do grep ,uvm, s1/$table.csv >>copy/$table.csv; done
    not_merged "which run.json does not give this shard" s1 copy
    sed -i 's|"folder": "saxpy|"folder": "../saxpy|' copy/run.json
    not_merged "copy/run.json is damaged" s1 copy
    report 2 s1 s2 --out s2/new/merged
    has stderr "is within s2"
    [[ ! -e s2/new ]]
}

test_an_input_counts_by_what_it_holds_not_where_it_is() {
    mkdir here there
    printf 'a,b\n0,0\n1,1\n' | tee here/data.csv >there/data.csv
    local options=(BN --device emulated --variant standard --set "iterations=1,2")
    exits 0 "$FAULTLINE" run "${options[@]}" --input here/data.csv --shard 1/2 --out s1
    run 0 "${options[@]}" --input there/data.csv --shard 2/2
    report 0 s1 out --out whole
    echo 0,1 >>there/data.csv
    run 0 "${options[@]}" --input there/data.csv --shard 2/2
    not_merged "input files" s1 out
}

test_shards_are_merged_only_within_a_kind_of_machine() {
    FAULTLINE_EMULATOR=pose_as_gpu=1 shards 2 a "${SMALL[@]}" --no-trace --size tiny --reps 1
    cp -r a1 b1 && cp -r a2 b2
    sed -i 's/emulated, posing as a GPU/G2/' b?/{run.json,*.csv}
    report 1 a1 b2 --out scattered
    has stderr "the shards ran on 2 kinds of machine"
    [[ ! -e scattered/summary.csv ]]
    same "$(column scattered/machine2/summary.csv device | sort -u)" G2
    sed -i 's/"driver": "[0-9.]*"/"driver": "11.1"/' b2/run.json
    report 0 a1 b2 a2 b1 --out both
    has both/index.html "but 11.1 in shard 2"
    same "$(column both/machines.csv params device=G2 variant=standard | xargs)" "$(cases_of both/machine1)"
    exits 3 "$FAULTLINE" compare both/machine1 both/machine2 # one repetition judges nothing
    lacks stdout "only in"
}

# task STATUS ID FIRST LAST ARGUMENT...: one task of a job array, from a copy as Slurm runs it.
task() {
    cp "$ROOT/configs/slurm_array.sh" spooled
    exits "$1" env -u FAULTLINE "SLURM_ARRAY_TASK_ID=$2" "SLURM_ARRAY_TASK_MIN=$3" \
        "SLURM_ARRAY_TASK_MAX=$4" SLURM_ARRAY_TASK_COUNT=2 ./spooled "${@:5}" --device emulated
}

test_the_slurm_script() {
    PATH=$BUILD:$PATH task 0 0 0 1 "my study" "${SMALL[@]}"
    ln -s "$BUILD" build
    task 0 1 0 1 "my study" "${SMALL[@]}"
    unfinish "my study/shard-2"
    task 0 2 1 2 "my study" "${SMALL[@]}" # requeued
    report 0 "my study"/shard-* --out "my study/merged"
    run 0 "${SMALL[@]}"
    diff <(contents out) <(contents "my study/merged")
    task 2 1 1 7 other saxpy
    has stderr "no gaps"
    exits 2 env -u SLURM_ARRAY_TASK_ID ./spooled other saxpy
    has stderr "submit it with sbatch"
}

test_whole_runs_are_merged_on_request() {
    local options=(--variant "standard,uvm" --size tiny --reps 1)
    run 0 saxpy BN "${options[@]}"
    mv out first
    run 0 vector_add gemv "${options[@]}"
    mv out second
    sed -i 's/"started": "..../"started": "1999/' second/run.json
    checksums first second >before
    report 0 first second --merge --out merged
    report 0 first second --merge --out merged
    has stderr "merged 2 runs"
    has merged/index.html "Started 1999"
    has merged/index.html "<tr><td>2</td><td>4</td>"
    lacks merged/index.html shard
    run 0 BN gemv saxpy vector_add "${options[@]}"
    diff <(contents out) <(contents merged)
    diff <(tail -qn +2 {first,second}/samples.csv | sort) <(tail -n +2 merged/samples.csv | sort)
    checksums first second | cmp - before
    exits 2 "$FAULTLINE" run --resume --out merged
    has stderr "resume those, and merge them again"
    unfinish second
    report 1 first second --merge --out lacking
    has stderr "it has 7 of its 8 rows"
}

test_whole_runs_that_do_not_belong_together_are_not_merged() {
    local options=(--variant standard --size tiny --reps 1)
    run 0 saxpy "${options[@]}"
    mv out first
    not_merged() {
        report 2 first out --merge --out merged
        has stderr "$1"
        [[ ! -e merged ]]
    }
    run 0 saxpy "${options[@]}"
    not_merged "first and out both have"
    run 0 gemv "${options[@]}" --seed 2
    not_merged "differ in their seed"
    run 0 gemv "${options[@]}" --shard 1/1
    not_merged "out is a shard"
    run 0 gemv "${options[@]}"
    sed -i 's/"cpu": "/&another /' out/run.json
    not_merged "differ in their GPU or processor"
    run 0 gemv "${options[@]}"
    sed -i 's|"folder": "|&../|' out/run.json
    not_merged "is damaged"
}
