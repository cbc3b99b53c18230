# shellcheck shell=bash
# What nvcc really made of the two staging modes.

test_async_kernels_hold_cp_async_and_plain_kernels_none() {
    local source
    for source in "$ROOT"/workloads/*/*/*.cu; do
        source=${source#"$ROOT/"}
        awk '/\.(entry|func) / { name = /\.entry / ? $3 : "helper"; sub(/\(.*/, "", name); copies[name] += 0 }
             /^[ \t]*cp\.async\.c[ag]\.shared\.global/ { copies[name]++ }
             END { for (name in copies) print name, copies[name] }' "$BUILD/ptx/${source%.cu}.ptx"
    done >counts
    local kernels
    kernels=$(cat "$ROOT"/workloads/*/*/*.cu | grep -c '^FL_KERNEL(')
    holds "$kernels >= 3"
    same "$(grep -c '_async [1-9]' counts)" "$kernels"
    same "$(grep -c '_plain 0$' counts)" "$kernels"
    same "$(grep -c '^helper [1-9]' counts)" 0
}

test_workloads_never_move_memory_themselves() {
    exits 1 grep -rnE 'cuda(Malloc|Memcpy|MemPrefetch|MemAdvise)' "$ROOT/workloads"
}
