#!/usr/bin/env bash
# Links a folder of workloads into the build folder, and prints each workload's path there.
# A relative DIR is looked for where make was started, and then in the tree.
#
# usage: gen/link-workloads.sh DIR BUILD STARTED_IN
set -euo pipefail

die() {
    printf 'WORKLOADS: %s\n' "$*" >&2
    exit 2
}

folder=${1/#\~\//$HOME/}
[[ $folder != /* && -d $3/$folder ]] && folder=$3/$folder
[[ -d $folder ]] || die "$1 is not a folder"
folder=$(readlink -f -- "$folder")
link=$2/outside/$(cksum <<<"$folder" | cut -d ' ' -f 1)

found=()
for path in "$folder"/*/; do
    name=$(basename "$path")
    [[ -f $path/$name.c ]] || continue
    [[ $name =~ ^[A-Za-z0-9_-]+$ ]] || die "'$name' may hold only letters, digits, '_' and '-'"
    if [[ $(find workloads/micro workloads/realworld -mindepth 1 -maxdepth 1 -iname "$name") ]]; then
        die "the suite has a workload called $name already"
    fi
    found+=("$link/$name")
done
((${#found[@]})) || die "$1 holds no NAME/NAME.c; give the folder that was faultline gen's --out"

mkdir -p "$2/outside"
[[ $(readlink "$link") == "$folder" ]] || ln -sfn "$folder" "$link"
echo "${found[@]}"
