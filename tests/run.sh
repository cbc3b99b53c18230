#!/usr/bin/env bash
# Runs cmocka programs and shell suites, and ends with the count.
#
# usage: tests/run.sh BUILD_FOLDER TEST...        (ONLY=word runs the shell tests whose name has it)
set -uo pipefail

ROOT=$(cd "$(dirname "$0")/.." && pwd)
BUILD=$(cd "$1" && pwd)
export ROOT BUILD
shift
unset FAULTLINE_EMULATOR MAKEFLAGS MAKELEVEL MFLAGS
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log
passed=0 failed=0 skipped=0

record() {
    case $1 in
    0) passed=$((passed + 1)) && echo "ok       $2" ;;
    77) skipped=$((skipped + 1)) && echo "skipped  $2: $(tail -n 1 "$log")" ;;
    *) failed=$((failed + 1)) && echo "FAILED   $2" && sed 's/^/    /' "$log" ;;
    esac
}

run_program() {
    local status=0 name
    (cd "$scratch" && CMOCKA_MESSAGE_OUTPUT=STANDARD timeout 300 "$1") >"$log" 2>&1 || status=1
    while read -r name; do
        record 0 "${1##*/}: $name"
    done < <(sed -n 's/^\[ *OK \] //p' "$log")
    while read -r name; do
        skipped=$((skipped + 1)) && echo "skipped  ${1##*/}: $name"
    done < <(sed -n 's/^\[ *SKIPPED \] \([a-z_]*\)$/\1/p' "$log" | sort -u)
    if ((status != 0)) || ! grep -q '^\[ *OK \]' "$log"; then
        record 1 "${1##*/}"
    fi
}

# Every function called test_* runs in a shell and a folder of its own.
run_suite() {
    local name
    while read -r name; do
        [[ $name == *"${ONLY:-}"* ]] || continue
        mkdir "$scratch/work"
        # shellcheck disable=SC2016 # for the inner shell
        (cd "$scratch/work" && timeout 300 bash -euo pipefail -c '. "$1"; . "$2"; "$3"' bash \
            "$ROOT/tests/cli/lib.sh" "$1" "$name") >"$log" 2>&1 </dev/null
        record $? "$(basename "$1" .sh): ${name#test_}"
        rm -rf "$scratch/work"
    done < <(sed -n 's/^\(test_[A-Za-z0-9_]*\)() {$/\1/p' "$1")
}

for test; do
    if [[ $test == *.sh ]]; then
        run_suite "$(realpath "$test")"
    else
        run_program "$(realpath "$test")"
    fi
done
echo "$passed passed, $failed failed$( ((skipped == 0)) || echo ", $skipped skipped")"
((failed == 0 && passed > 0))
