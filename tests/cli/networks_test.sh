# shellcheck shell=bash
# The convolutional networks, at shapes that their tiles do not divide.

# infers NETWORK BATCH RESOLUTION THINNING [ARGUMENT...]: both staging modes pass, and agree.
infers() {
    run 0 "$1" --variant standard,async --reps 1 --no-trace \
        --set "batch=$2" --set "resolution=$3" --set "thinning=$4" "${@:5}"
    same "$(cell standard status) $(cell async status)" "ok ok"
    same "$(answer standard checksum)" "$(answer async checksum)"
}

test_resnets_take_any_resolution() {
    infers resnet18 1 1 256
    infers resnet18 3 37 13
    infers resnet50 2 19 23 --set stages=1
}

test_detectors_join_maps_of_odd_sides() {
    infers yolov3_tiny 2 96 23 --set stages=5
    infers yolov3 1 96 100
}

test_a_batch_may_repeat_its_pictures_and_end_in_a_short_group() {
    infers yolov3_tiny 17 32 256
}

test_cutting_the_sums_changes_only_their_rounding() {
    infers yolov3_tiny 2 32 12 --set multiprocessors=1
    local whole
    whole=$(answer async checksum)
    infers yolov3_tiny 2 32 12
    [[ $(answer async checksum) != "$whole" ]] || fail "no sum was cut differently"
    near "$(answer async checksum)" "$whole" 1e-5
}

# Four channels everywhere, on one pixel: the stem, 16 convolutions of 3 x 3, 3 projections, and the
# classifier. Batch norm adds two parameters to a filter, and the classifier's bias one.
test_counts_are_for_one_image_and_leave_out_the_padding() {
    infers resnet18 2 1 256
    local weights=$((7 * 7 * 3 * 4 + 16 * 3 * 3 * 4 * 4 + 3 * 4 * 4 + 4 * 1000))
    holds "$(answer async multiply_adds) == $weights"
    holds "$(answer async parameters) == $weights + 20 * 2 * 4 + 1000"
}

test_impossible_shapes_are_refused() {
    refused "it must be a multiple of 32" yolov3 --set resolution=48
    refused "from 1 to 65535" resnet18 --set batch=65536
    refused "cannot fit" yolov3 --set batch=65535 --set resolution=2048 --set thinning=1
}
