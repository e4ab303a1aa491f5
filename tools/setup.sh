# shellcheck shell=bash
# Functions that install what is missing and build. tools/quickstart, tools/test and .ci/run source
# this from the repository's root. What does not come from apt goes under .deps/.

deps=$PWD/.deps

say() { printf '\n== %s\n' "$*" >&2; }

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
    install_packages build-essential cmake libgsl-dev libjson-c-dev libmsgpack-dev libsqlite3-dev \
        libxxhash-dev libyaml-dev zlib1g-dev
}

install_python_packages() {
    if [[ ! -x $deps/venv/bin/pip ]]; then
        install_packages python3 python3-venv
        python3 -m venv "$deps/venv"
    fi
    "$deps/venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# build FOLDER [CMAKE OPTION...]
build() {
    say "Building in $1"
    cmake -S . -B "$1" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
        "${@:2}" >/dev/null
    cmake --build "$1" --parallel "$(nproc)"
}

# has_compiler FOLDER BACKEND
has_compiler() {
    [[ $("$1/tilesmith" devices --json) == *"\"backend\":\"$2\",\"compiler\":\""* ]]
}

# NVIDIA's own wheels of CUDA 12, whose code runs on the drivers of CUDA 12 and 13.
provide_nvrtc() {
    has_compiler "$1" cuda && return
    say "Installing NVRTC under .deps/"
    install_python_packages nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-cuda-runtime-cu12==12.9.79 \
        nvidia-cuda-nvcc-cu12==12.9.86 nvidia-cuda-cccl-cu12==12.9.27 || return
    local wheels=("$deps"/venv/lib/python*/site-packages/nvidia)
    mkdir -p "$deps/cuda/include" "$deps/cuda/lib"
    cp -rsf "${wheels[0]}"/cuda_{runtime,nvcc,cccl}/include/. "$deps/cuda/include"
    cp -rsf "${wheels[0]}"/cuda_nvrtc/lib/. "$deps/cuda/lib"
    export TILESMITH_CUDA_PATH=$deps/cuda
}

# Debian's newest HIP 7 and its headers, for the tests alone. apt gets folders of its own and only
# downloads, so that nothing on the machine changes.
provide_hip7() {
    local root=$deps/hip7 work=$deps/hip7-apt mirror suite package
    if [[ ! -e $root/complete ]]; then
        # shellcheck disable=SC2016 # apt expands it
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$') ||
            return
        say "Unpacking HIP 7 under .deps/"
        mkdir -p "$work"/{lists,archives}/partial "$root"
        for suite in sid experimental; do
            echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
        done >"$work/sources.list"
        local apt=(timeout 120 apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list"
            -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work"
            -o Dir::State::status=/dev/null -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
        "${apt[@]}" update || return
        "${apt[@]}" install --download-only --no-install-recommends --target-release experimental \
            libhiprtc7 libhiprtc-builtins7 libamd-comgr3 >/dev/null || return
        (cd "$work/archives" && "${apt[@]}" download --target-release experimental \
            libamdhip64-dev libamd-comgr-dev) || return
        for package in "$work"/archives/*.deb; do dpkg --extract "$package" "$root" || return; done
        rm -r "$work"
        touch "$root/complete"
    fi
    export TILESMITH_HIP7_ROOT=$root
}

provide_hiprtc() {
    has_compiler "$1" hip && return
    local conda
    if [[ ! -e $deps/rocm/lib/libhiprtc.so ]]; then
        conda=$(type -P micromamba mamba conda | head -n 1) || true
        [[ $conda ]] || return
        say "Installing hipRTC under .deps/"
        "$conda" create --yes --quiet --prefix "$deps/rocm" --override-channels \
            --channel conda-forge hip-runtime-amd=6.3.3 >/dev/null || return
    fi
    export TILESMITH_ROCM_PATH=$deps/rocm
}
