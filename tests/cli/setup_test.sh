# shellcheck shell=bash
# scripts/setup.sh, against stand-ins for the package managers. Nothing is really installed.

# A copy of the scripts, and a compiler that cannot link jansson until something has "installed" it.
stage() {
    mkdir bin
    cp -r "$ROOT/scripts" .
    cat >bin/picky-cc <<EOF
#!/bin/sh
case "\$*" in *-ljansson*) test -e "$PWD/installed" ;; esac
EOF
    printf '#!/bin/sh\necho %s\n' "$1" >bin/id
    local manager
    for manager in apt-get micromamba; do
        printf '#!/bin/sh\necho "%s $*" >>"%s/installed"\n' $manager "$PWD" >bin/$manager
    done
    chmod +x bin/*
    CUDA_HOME=$(dirname "$(dirname "$(sed -n 's/^NVCC := //p' "$BUILD/toolchain.mk")")")
    export PATH=$PWD/bin:$PATH CC=picky-cc CXX=picky-cc FAULTLINE_GNUPLOT=sh CUDA_HOME INSTALL_DEPS=1
}

test_root_installs_the_systems_packages() {
    stage 0
    exits 0 scripts/setup.sh toolchain.mk
    has stderr "installing libjansson-dev with apt-get"
    lacks installed micromamba
    has toolchain.mk "NVCC := $CUDA_HOME/bin/nvcc"
}

test_other_users_install_from_conda_forge() {
    stage 1000
    exits 0 scripts/setup.sh toolchain.mk
    has installed "-p $PWD/.deps/jansson --override-channels -c conda-forge jansson"
    lacks installed apt-get
}

test_installing_can_be_switched_off() {
    stage 0
    INSTALL_DEPS=0 exits 2 scripts/setup.sh toolchain.mk
    has stderr "jansson is missing, and INSTALL_DEPS=0"
    [[ ! -e installed && ! -e toolchain.mk ]]
}

test_a_download_is_checked_before_it_is_run() {
    command -v curl >/dev/null || skip "no curl"
    echo 'a program' >release
    echo 0123 >release.sha256
    cat >fetch.sh <<'EOF'
deps=$PWD/.deps
say() { echo "$*" >&2; }
have() { command -v "$1" >/dev/null; }
. "$ROOT/scripts/install.sh"
fetch_micromamba
EOF
    export MICROMAMBA_URL=file://$PWD/release
    exits 1 bash fetch.sh
    [[ ! -e .deps/micromamba ]]
    sha256sum <release | cut -d' ' -f1 >release.sha256
    exits 0 bash fetch.sh
    [[ -x .deps/micromamba ]]
}
