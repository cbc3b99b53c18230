# shellcheck shell=bash
# lud, nw and pathfinder, and the FASTA reader.

# both WORKLOAD ARGUMENT...: every case verifies, with the same answers in the two staging modes.
both() {
    run 0 "$@" --variant standard,async --reps 1
    same "$(column out/summary.csv status | sort -u)" ok
    same "$(column out/answers.csv value variant=async)" "$(column out/answers.csv value variant=standard)"
}

# aligns A B SCORE LINES ARGUMENT...: LINES are the two rows of the alignment.
aligns() {
    printf '>a\n%s\n' "$1" >a.fasta
    printf '>b\n%s\n' "$2" >b.fasta
    both nw --input a.fasta --input b.fasta "${@:5}"
    same "$(answer standard score)" "$3"
    same "$(grep -v '^>' out/nw/standard.alignment.fasta | paste -sd ' ')" "$4"
}

test_lud_takes_any_order() {
    both lud --set n=2,127,128,129,263
    both lud --set n=257 --set stages=1,8
    same "$(column out/summary.csv check | sort -u)" full
}

# The matrix is close to its mean, (2n + 1/2) I less 1/2 everywhere, whose determinant is known.
test_lud_finds_the_determinant() {
    both lud --set n=1
    same "$(answer standard checksum)" 2
    near "$(answer standard log_determinant)" "log(2)" 1e-9
    both lud --set n=200
    near "$(answer standard log_determinant)" "200 * log(400.5) + log(1 - 100 / 400.5)" 2e-6
}

test_nw_takes_any_two_lengths() {
    both nw --set length_a=1,128,389 --set length_b=1,129,521
    both nw --set length_a=300 --set length_b=257 --set gap=0,1000 --set stages=3
}

test_nw_scores_the_haemoglobins_as_biopython_does() {
    need_data
    local fasta=$DATA/fasta name
    expected() { awk -v name="$1" '$2 == name { print $3 }' "$fasta/expected.tsv"; }
    both nw --input "$fasta/hba_human.fasta" --input "$fasta/hbb_human.fasta"
    same "$(answer standard score)" "$(expected nw_blosum62_gap10)"
    for name in length_a length_b; do
        same "$(answer standard $name)" "$(expected $name)"
    done
    same "$(tr -d '\n-' <out/nw/async.alignment.fasta)" "$(cat "$fasta"/hb[ab]_human.fasta | tr -d '\n')"
}

test_nw_aligns_as_by_hand() {
    aligns WCH WH 9 "WCH W-H"
    aligns W AAWA 5 "--W- AAWA" --set gap=2
    aligns W N -4 "W N"
    aligns W N -2 "-W N-" --set gap=1
    aligns 'BZX*' 'DEA*' 9 'BZX* DEA*'
}

test_fasta_is_read_as_people_save_it() {
    printf '\xef\xbb\xbf\r\n; a comment\r\n > first one \r\nw c\r\n\r\n\tH' >a.fasta
    printf '>\rW\rch\r' >b.fasta
    both nw --input a.fasta --input b.fasta
    same "$(answer standard score)" 28
    same "$(paste -sd '|' out/nw/standard.alignment.fasta)" ">first one|WCH|>|WCH"
}

test_bad_fasta_is_refused_with_its_line() {
    printf '>good\nW\n' >good.fasta
    bad() {
        printf '%b' "$1" >bad.fasta
        refused "bad.fasta:$2" nw --input good.fasta --input bad.fasta
    }
    bad '' "1: there are no residues"
    bad '\n>name\n\n' "2: there are no residues"
    bad 'WCH\n' "1: a FASTA file starts with"
    bad '>a\r\nW\r\nC-H\r\n' "3: '-' is not one of the residues"
    bad '>a\nW\xc3\xa9\n' "2: byte 0xC3"
    bad '>a\nW\n>b\nC\n' "3: a second sequence"
    refused "reads 2 --input files" nw --input good.fasta
}

test_pathfinder_takes_any_wall() {
    both pathfinder --set rows=1,33,71 --set columns=1,6,963,2003
}

test_pathfinder_answers_alike_however_it_is_cut() {
    both pathfinder --set rows=67 --set columns=1999 --set band=1,7,60 --set threads=32,512 --set stages=3
    same "$(column out/answers.csv value name=checksum | sort -u | wc -l)" 1
}

test_what_cannot_be_done_is_refused() {
    refused "needs more than 32 threads" pathfinder --set rows=64 --set band=61 --set threads=32
    refused "could overflow" nw --set length_a=2^22 --set length_b=1 --set gap=1000
}
