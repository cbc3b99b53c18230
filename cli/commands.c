#include "cli/commands.h"

#include <string.h>

const command_entry commands[] = {
    {"run", "WORKLOAD|FOLDER...|all [options]",
     "Run workloads in each variant, verify them and report.", "BN gemm --variant all --size small",
     COMMAND_RUN, command_run},
    {"list", "[WORKLOAD|FOLDER...]", "Show the workloads, their parameters and the variants.", "BN",
     COMMAND_LIST, command_list},
    {"doctor", "[options]", "Check what this machine can run, and say how to fix what it cannot.",
     "--device 1", COMMAND_DOCTOR, command_doctor},
    {"report", "DIR... [options]",
     "Make a stored run's report, merge shards, or show machines side by side.",
     "shards/* --out merged", COMMAND_REPORT, command_report},
    {"compare", "A B [options]",
     "Check run or calibration B against A: fail if it is slower, broken or incomplete.",
     "before after --threshold 5", COMMAND_COMPARE, command_compare},
    {"calibrate", "[options]",
     "Measure this machine's peak rates (its ceilings), and the costs that predict needs.",
     "--device 0", COMMAND_CALIBRATE, command_calibrate},
    {"trace", "[options] -- PROGRAM [ARGS...]",
     "Trace any CUDA program, and list what to fix in it.", "--out traced -- ./my_program 1000",
     COMMAND_TRACE, command_trace},
    {"import", "FILE.sqlite [--out DIR]",
     "Report on an Nsight Systems export as if it had been traced.",
     "report1.sqlite --out imported", COMMAND_IMPORT, command_import},
    {"emulate", "FILE.cu... -o PROGRAM [options]",
     "Build an ordinary CUDA program for the emulated device.", "solver.cu -I include -o solver",
     COMMAND_EMULATE, command_emulate},
    {"gen", "FILE.c --out DIR [--name NAME]", "Turn annotated C loops into a workload.",
     "loops.c --out mine", COMMAND_GEN, command_gen},
    {"synth", "--count N --out DIR [options]",
     "Make, run and verify random programs, and write a dataset.", "--count 20 --out programs",
     COMMAND_SYNTH, command_synth},
    {"predict", "WORKLOAD|FOLDER... [options]",
     "Estimate each policy's time without running it, and recommend one.", "gemm --size super",
     COMMAND_PREDICT, command_predict},
    {"paging", "[options] WORKLOAD... | --from TRACE | -- PROGRAM [ARGS...]",
     "Try prefetchers and evictors for managed memory, on a model of the driver.",
     "hotspot --evictor lru,optimal --out study", COMMAND_PAGING, command_paging},
    {0},
};

const command_entry *command_named(const char *name) {
    for (const command_entry *c = commands; c->name; c++) {
        if (strcasecmp(name, c->name) == 0) {
            return c;
        }
    }
    return NULL;
}
