# shellcheck shell=bash
# Runs whose times are made up, so that the right verdict is known.

# made_up DIR GPU "WORKLOAD VARIANT MILLISECONDS [STATUS]"...: 8 processes of 5 samples, within 0.4%.
made_up() {
    local folder=$1 row workload variant time status
    mkdir "$folder"
    echo "{\"format_version\": 1, \"seed\": 1, \"device\": {\"name\": \"$2\"}}" >"$folder/run.json"
    echo workload,variant | tee "$folder/answers.csv" >"$folder/buffers.csv"
    echo workload,variant,size,params,status,total_ms,host_ms,transfer_only_ms,control_launch_ms >"$folder/summary.csv"
    echo workload,variant,size,params,process,total_ms >"$folder/samples.csv"
    for row in "${@:3}"; do
        read -r workload variant time status <<<"$row"
        awk -v key="$workload,$variant,large,n=1" -v time="$time" -v status="${status:-ok}" \
            -v control="${CONTROL:-1}" -v spread="${SPREAD:-0}" -v folder="$folder" -v seed="$(cksum <<<"$folder$row" | cut -c1-6)" 'BEGIN {
            srand(seed)
            print key "," status "," time ",1," time - 1 "," control >>(folder "/summary.csv")
            for (i = 0; i < 40; i++)
                print key "," int(i / 5) + 1 "," time * (0.996 + 0.008 * rand() + spread * (int(i / 5) % 2 - 0.5)) >>(folder "/samples.csv")
        }'
    done
}

# both_scenarios DIR "WORKLOAD VARIANT SETUP HOST_IO STEPS STEADY_HOST_IO STEADY_STEPS [KERNEL [SPREAD]]"...:
# the same, from each part's milliseconds. Tracing adds 10% and 25%. WORKLOAD may end in :PARAMS.
both_scenarios() {
    local folder=$1
    mkdir "$folder"
    echo '{"format_version": 1, "seed": 1, "traced": true, "device": {"name": "G1", "pci": "0000:3b:00.0"},
        "method": {"host_threads": 8, "host_pages": "huge", "timed_with_tracing": false},
        "placement": {"numa_node": 1, "on_that_node": true, "cpus": "16-31"}}' >"$folder/run.json"
    echo workload,variant | tee "$folder/answers.csv" >"$folder/buffers.csv"
    printf '%s\n' "${@:2}" | awk -v OFS=, -v summary="$folder/summary.csv" -v samples="$folder/samples.csv" '
        function noise(i) { return 0.996 + 0.008 * rand() + $9 * (int(i / 5) % 2 - 0.5) }
        BEGIN {
            srand(1)
            print "workload,variant,size,params,status,total_ms,steady_ms,setup_ms,host_io_ms,steps_ms",
                "steady_host_io_ms,steady_steps_ms,kernel_ms,traced_total_ms,traced_steady_ms" >summary
            print "workload,variant,size,params,process,total_ms,steady_ms,kernel_ms" >samples
        }
        {
            params = split($1, name, ":") > 1 ? name[2] : "n=1"
            key = name[1] OFS $2 OFS "large" OFS params
            total = $3 + $4 + $5
            steady = $6 + $7
            print key, "ok", total, steady, $3, $4, $5, $6, $7, $8, 1.1 * total, 1.25 * steady >summary
            for (i = 0; i < 5 * (ENVIRON["PROCESSES"] ? ENVIRON["PROCESSES"] : 8); i++)
                print key, int(i / 5) + 1, total * noise(i), steady * noise(i), $8 ? $8 * noise(i) : "" >samples
        }'
}
