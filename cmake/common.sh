# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
#
# What examples/run, test/run and .ci/run share. They source it from the checkout's root.

build_packages=(g++ cmake ninja-build ccache pkg-config protobuf-compiler libprotobuf-dev
  libabsl-dev rapidjson-dev libyaml-dev libboost-dev libssl-dev libre2-dev libcpprest-dev
  libsqlite3-dev zlib1g-dev libnghttp2-dev libsodium-dev libutfcpp-dev catch2 libgrpc-dev
  libbenchmark-dev libjemalloc-dev)
clang_packages=(clang-19 lld-19 libclang-rt-19-dev llvm-19)

# With these, ccache handles precompiled headers, and shares its results between checkouts.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_package PACKAGE PROGRAM: unpacks a Debian package under build/, and appends the folder of its
# program to PATH. For those whose installation would add a system service.
unpack_package() {
  local package=$1 program=$2
  local directory=$PWD/build/unpacked/$package
  # The mark comes last, so that an interrupted run leaves nothing that passes for the whole package.
  if [[ ! -e $directory/.unpacked ]] && command -v apt-get >/dev/null; then
    rm -rf "$directory"
    mkdir -p "$directory"
    (
      cd "$directory" || exit
      apt-get download -qq "$package" 2>/dev/null ||
        { as_root apt-get update -qq && apt-get download -qq "$package"; }
      dpkg -x "$package"_*.deb . && touch .unpacked
    )
  fi
  export PATH=$PATH:$directory/${program%/*}
}

unpack_etcd() { unpack_package etcd-server usr/bin/etcd; }

unpack_containerd() {
  install_packages libseccomp2 iptables
  unpack_package containerd usr/bin/containerd
  unpack_package runc usr/sbin/runc
  unpack_package containernetworking-plugins usr/lib/cni/host-local
  unpack_package busybox-static bin/busybox
  unpack_package busybox-static usr/bin/busybox # Where Debian 13 has it.
}

unpack_nft() {
  install_packages libnftables1 libedit2
  unpack_package nftables usr/sbin/nft
}

unpack_haproxy() {
  install_packages liblua5.3-0 libopentracing-c-wrapper0 libpcre2-8-0
  unpack_package haproxy usr/sbin/haproxy
}

# build PRESET [TARGET...]: configures and builds, and sets `build_dir`.
build() {
  local preset=$1
  shift
  build_dir=build
  install_packages "${build_packages[@]}"
  if [[ $preset != default ]]; then
    build_dir=build/$preset
    install_packages "${clang_packages[@]}"
  fi
  [[ -f $build_dir/build.ninja ]] || cmake --preset "$preset" --log-level=WARNING >/dev/null
  # Only CI and the matrix ask for this: a newer compiler's warning must not stop a user.
  if [[ ${KEELSON_WERROR:-} ]] && ! grep -q '_WERROR:BOOL=ON' "$build_dir/CMakeCache.txt"; then
    cmake -DKEELSON_WERROR=ON --log-level=WARNING "$build_dir" >/dev/null
  fi
  ninja -C "$build_dir" -j "$(nproc)" "$@"
}
