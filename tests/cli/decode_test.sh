# shellcheck shell=bash
# gemv, vector_rand, embedding and llm_decode.

# modes_agree WORKLOAD KEY=VALUE...: both staging modes pass the check, with the same answers.
modes_agree() {
    local setting settings=()
    for setting in "${@:2}"; do settings+=(--set "$setting"); done
    run 0 "$1" --size tiny --variant standard,async --reps 1 --warmup 0 "${settings[@]}"
    same "$(column out/summary.csv status | sort -u)" ok
    same "$(column out/answers.csv value variant=async)" \
        "$(column out/answers.csv value variant=standard)"
}

distinct() { answer standard "$1" | sort -u | wc -l; }

test_gemv_at_awkward_shapes() {
    modes_agree gemv rows=1,13 columns=1,7,1031
    modes_agree gemv rows=9 columns=4099 threads=32,96,512 stages=3
    modes_agree gemv rows=2 columns=300007
}

test_vector_rand_at_awkward_sizes() {
    modes_agree vector_rand n=1,7,8195 locality=1,4,1024
    modes_agree vector_rand n=20011 locality=2,8 threads=96,1024 stages=3
}

test_vector_rand_locality_changes_the_order_and_nothing_else() {
    modes_agree vector_rand n=10007 locality=1,16,512,2^20
    same "$(distinct checksum) $(distinct first_half)" "1 4"
}

test_vector_rand_refuses_a_locality_that_is_no_power_of_two() {
    refused "locality must be a power of two, not 48" vector_rand --set locality=48
}

test_embedding_at_awkward_shapes() {
    modes_agree embedding rows=1009 dimensions=4,36 bags=37 pooling=1,19 batches=3 scatter=0.5
    modes_agree embedding rows=1,97 dimensions=2048 bags=1 batches=1 active=1
    modes_agree embedding bags=5 threads=32,160 stages=3 skew=1
}

test_embedding_touches_only_active_rows_and_fewer_with_skew() {
    modes_agree embedding rows=1000 active=0.05 skew=0
    same "$(answer standard rows_touched)" 50
    modes_agree embedding active=0 scatter=1
    same "$(answer standard rows_touched)" 1
    # Of 8,192 look-ups, the share x^-2 is expected past rank x: hardly any past 200.
    modes_agree embedding active=1 skew=3
    holds "$(answer standard rows_touched) > 10 && $(answer standard rows_touched) < 100"
}

test_embedding_demand_paging_moves_little_until_the_rows_are_scattered() {
    local options=(embedding --size small --variant "standard,uvm" --reps 1)
    TEST_DEVICE=emulated run 0 "${options[@]}"
    local copied touched
    copied=$(cell standard h2d_bytes)
    touched=$(answer uvm rows_touched)
    holds "$copied >= 8 * 2^20"
    holds "$(cell uvm h2d_bytes) >= $touched * 256 && $(cell uvm h2d_bytes) < $copied / 10"

    TEST_DEVICE=emulated run 0 "${options[@]}" --set scatter=1
    near "$(answer uvm rows_touched)" "$touched" 0.05
    holds "$(cell uvm h2d_bytes) > 0.9 * $copied"
}

test_embedding_refuses_rows_that_its_threads_cannot_cover() {
    refused "need at least 64 threads" embedding --set dimensions=256 --set threads=32
    refused "multiple of 4" embedding --set dimensions=30
}

test_llm_decode_at_awkward_shapes() {
    modes_agree llm_decode width=64 hidden=4 layers=1 vocabulary=1 tokens=1
    modes_agree llm_decode width=192 hidden=260 layers=1 vocabulary=101 tokens=2 threads=32,96
    modes_agree llm_decode width=64 hidden=12 layers=3 vocabulary=13 tokens=2
}

test_llm_decode_attends_to_a_cache_of_several_tiles() {
    modes_agree llm_decode width=64 hidden=8 layers=1 vocabulary=50 tokens=27 threads=64 stages=3
    holds "$(answer standard first_tokens | tr ' ' '\n' | sort -u | wc -l) > 3"
}

# Floats see each pair of twins as equal, and the first wins. In double either may, so the
# reference that was prepared soon follows another text than the run's.
test_llm_decode_check_survives_ties() {
    modes_agree llm_decode width=64 hidden=16 layers=1 vocabulary=64 tokens=16 ties=always
    holds "$(answer standard first_tokens | tr ' ' '\n' | grep -c '[02468]$') >= 14"
}

test_llm_decode_host_reads_the_logits_of_every_token() {
    modes_agree llm_decode width=64 hidden=16 layers=1 vocabulary=100 tokens=5
    same "$(cell standard d2h_bytes)" $((5 * 100 * 4))
}

test_llm_decode_refuses_what_it_cannot_run() {
    refused "multiple of 64" llm_decode --set width=100
    refused "cannot fit" llm_decode --set width=2^16 --set hidden=2^20 --set layers=1024
}
