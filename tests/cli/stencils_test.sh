# shellcheck shell=bash
# 2DCONV, 3DCONV, hotspot and srad, and the PGM files that srad reads and writes.

# both WORKLOAD ARGUMENT...: right in both staging modes, with the same answers.
both() {
    run 0 "$@" --variant standard,async --reps 1
    same "$(column out/summary.csv status | sort -u)" ok
    same "$(column out/answers.csv value variant=async)" \
        "$(column out/answers.csv value variant=standard)"
}

distinct() { column out/answers.csv value "name=$1" | sort -u | wc -l; }

# diffuse FILE ARGUMENT...: leaves srad's picture in ./result.pgm.
diffuse() {
    run 0 srad --variant async --reps 1 --input "$@"
    cp out/srad/async.image.pgm result.pgm
}

bad_picture() {
    printf '%b' "$2" >bad.pgm
    refused "$1" srad --input bad.pgm
}

test_planar_stencils_take_any_shape() {
    both 2DCONV --set rows=1,61 --set columns=1,6,515
    both hotspot --set rows=1,61 --set columns=1,515 --set steps=3
    both srad --set rows=1,59 --set columns=1,6,515 --set steps=2
}

test_3DCONV_takes_any_shape() {
    both 3DCONV --set planes=1,17 --set rows=1,19 --set columns=1,131
}

test_the_shape_of_a_launch_changes_no_answer() {
    local shapes=(--set "threads=32,256" --set "band=1,7" --set stages=3 --set columns=262)
    both 2DCONV --set rows=23 "${shapes[@]}"
    same "$(distinct checksum)" 1
    both 3DCONV --set planes=9 --set rows=11 "${shapes[@]}"
    same "$(distinct checksum)" 1
    both srad --set rows=23 --set region_top=5 --set region_left=125 --set region=9 "${shapes[@]}"
    same "$(distinct roughness)" 1
}

test_a_filter_leaves_a_single_cell_alone() {
    both 2DCONV --set rows=1 --set columns=1
    local planar
    planar=$(answer standard checksum)
    holds "$planar >= 1 && $planar <= 2"
    both 3DCONV --set planes=1 --set rows=1 --set columns=1
    near "$(answer standard checksum)" "$planar" 3e-6
}

# Each of 35 cells loses 0.002 W to the sink for every kelvin above 320.
test_hotspot_settles_where_the_sink_takes_all_the_power() {
    run 0 hotspot --variant standard --reps 1 --no-trace --set rows=5 --set columns=7 --set steps=2001
    near "$(answer standard mean_kelvin) - 320" "$(answer standard watts) / 35 / 0.002" 2e-3
}

test_srad_smooths_and_keeps_the_mean() {
    both srad --set rows=40 --set columns=50 --set steps=1,20
    local means roughnesses
    mapfile -t means < <(column out/answers.csv value variant=async name=mean)
    mapfile -t roughnesses < <(column out/answers.csv value variant=async name=roughness)
    near "${means[1]}" "${means[0]}" 1e-6
    holds "${roughnesses[1]} < ${roughnesses[0]} / 2"
}

# Intensities 1 and e have a squared speckle scale v = ((e - 1) / (e + 1))^2 = 0.2136. The bright
# pixel has q^2 = 7 (e - 1)^2 / (3 e + 1)^2 = 0.2466, so its coefficient v (1 + v) / (v^2 + q^2) is
# 0.8869, and 0.8869 (e - 1) / 4 = 0.3810 crosses over: levels 1000 ln 1.3810 and 1000 ln 2.3373.
test_srad_takes_a_step_that_can_be_worked_out() {
    echo 'P2 2 1 1000 0 1000' >pair.pgm
    diffuse pair.pgm --set steps=1 --set lambda=1
    same "$(xargs <result.pgm)" 'P2 2 1 1000 323 849'
}

test_srad_leaves_a_picture_without_speckle_alone() {
    echo 'P2 3 2 9 4 4 9 4 4 0' >flat.pgm
    diffuse flat.pgm --set region=2
    same "$(xargs <result.pgm)" "$(cat flat.pgm)"
}

test_pictures_come_back_as_they_went_in() {
    local picture
    for picture in 'P5\n3 2\n255\n\n #\0\0377\r' 'P5\n3 1\n65535\n\0\01\0377\0377\0200\0' \
        'P2\n2 2\n65535\n0 65535\n258 1\n'; do
        printf '%b' "$picture" >in.pgm
        diffuse in.pgm --set lambda=0
        cmp in.pgm result.pgm
    done
}

test_pictures_are_read_as_people_save_them() {
    printf '\357\273\277p2\r\n# made by hand\r\n\r\n 2\t2#size\r\n15\r\n1 2 # top\r\n3 015' >in.pgm
    diffuse in.pgm --set lambda=0
    same "$(xargs <result.pgm)" 'P2 2 2 15 1 2 3 15'
    local picture
    for picture in 'P5\r\n2 1\r\n255\r\nAB' 'P5 2 1 255#comment\nAB\n'; do
        printf '%b' "$picture" >in.pgm
        diffuse in.pgm --set lambda=0
        same "$(xargs <result.pgm)" 'P5 2 1 255 AB'
    done
}

test_bad_pictures_are_refused() {
    bad_picture 'bad.pgm:1: not a grey PGM image' ''
    bad_picture 'bad.pgm:1: not a grey PGM image' 'P6\n1 1\n255\nRGB'
    bad_picture 'bad.pgm:2: the width must be a whole number from 1' 'P2\n0 1\n255\n'
    bad_picture 'bad.pgm:2: the height must be' 'P2\n1 18446744073709551617\n255\n0'
    bad_picture 'bad.pgm:3: the greatest level must be' 'P2\r\n1 1\r\n65536\r\n0'
    bad_picture 'bad.pgm:3: the file is too short for 16777216 x' 'P5\n16777216 16777216\n255\nA'
    bad_picture 'bad.pgm:3: the file is too short for 2 x 1' 'P5\n2 1\n256\nABC'
    bad_picture 'bad.pgm:4: the file ends where a pixel should be' 'P2\n2 1\n255\n100\n'
    bad_picture 'bad.pgm:5: a pixel must be a whole number from 0 to 9' 'P2\n1 2\n9\n1\n10\n'
    bad_picture 'bad.pgm:4: a pixel must be' 'P2\n1 1\n9\n-1\n'
    bad_picture 'bad.pgm:3: pixel 2 is 66, above the greatest level, 65' 'P5\n2 1\n65\nAB'
    bad_picture 'bad.pgm:5: there is more after the 1 x 1 pixels' 'P2\n1 1\n9\n1\n2\n'
    refused 'not a regular file' srad --input .
}

test_impossible_grids_are_refused() {
    refused 'outside an image of 8 rows' srad --set rows=8 --set region_top=8
    refused 'cannot fit' 3DCONV --set planes=2^24 --set rows=2^16 --set columns=2^16
    refused 'cannot fit' hotspot --set rows=2^24 --set columns=2^24
}
