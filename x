#!/usr/bin/env bash
# Builds, tests and demonstrates Cruller on Debian 12. It needs only Rust to start.
set -euo pipefail
cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")"

readonly BUILD_PACKAGES=(
    g++ clang-19 llvm-19-dev libclang-19-dev libclang-cpp19-dev libdrm-dev ocl-icd-opencl-dev
    libmpfr-dev llvm-14 spirv-tools
)
readonly TEST_PACKAGES=(
    binutils clblast-tests clinfo intel-opencl-icd libigc-tools piglit pocl-opencl-icd
    glslang-tools libegl-mesa0 libegl1 libgl1-mesa-dri libvulkan1 mesa-vulkan-drivers
    lintian locales mesa-opencl-icd oclgrind python3-pyopencl python3-venv shellcheck
    ffmpeg i965-va-driver intel-media-va-driver libva-dev libegl-dev libgl-dev
)
readonly NEWER_MESA_PACKAGES=(libegl-mesa0 mesa-libgallium libgbm1 libdrm2 libdrm-amdgpu1 libdrm-intel1)
readonly PYTHON_LINTERS=(ruff==0.14.0 mypy==1.18.2)
readonly PACKAGING_PACKAGES=(cmake make debhelper)
readonly CARGO_FLAGS=(--release --locked --no-default-features --features cruller/tools)
readonly TARGET=${CARGO_TARGET_DIR:-target}
installer=()

usage() {
    cat <<'END'
Usage: ./x COMMAND

  bench [SUITE [OPTIONS]]
          Run the benchmarks, or only one suite; --help lists them
  build   Make a release build, in target/release
  conformance [OPTIONS]
          Run test suites on the simulator, with other drivers or Cruller; --help lists the options
  demo    Build, then multiply matrices and render a picture with OpenCL
  fuzz [TARGET] [SECONDS]
          Fuzz binary, reply, options or spirv, or else each in turn; the default is 600 seconds each
  install --prefix DIR
          Build, then install the driver, the commands and the simulator under DIR
  package Build a Debian package, in target/debian
  test    Check formatting and lints, build, then run the tests

Each command first installs the Debian packages that it lacks.
END
}

fail() {
    echo "x: $*" >&2
    exit 1
}

step() {
    echo "+ $*" >&2
    "$@"
}

install_packages() {
    command -v cargo >/dev/null || fail "cargo was not found; install Rust from https://rustup.rs"
    if ! command -v dpkg-query >/dev/null; then
        echo "x: this is not Debian, so the equivalents of these must be installed already: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    step "${as_root[@]}" apt-get update -qq
    step "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Prints where apt gets Debian 12, the surest first. Only downloaded lists tell who made a source.
# shellcheck disable=SC2016 # apt fills the field in.
debian_mirror() {
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm'
    apt-get indextargets --format '$(REPO_URI)' --no-release-info 'Release: bookworm' 'Component: main'
}

# Debian 12's Mesa cannot share objects with OpenCL under EGL. That from its backports is unpacked
# for the tests, with package lists of its own, so that the system stays as it is.
unpack_newer_mesa() (
    [[ -d $TARGET/newer-mesa ]] && return
    mirror=$(debian_mirror 2>/dev/null | sed -n 1p) || true
    if [[ ! $mirror ]]; then
        echo "x: this is not Debian 12, so Mesa 25 must be unpacked in $TARGET/newer-mesa already" >&2
        return
    fi
    mkdir -p -- "$TARGET"
    work=$(mktemp --directory -- "$(realpath -- "$TARGET")/newer-mesa.XXXXXX")
    trap 'rm -rf -- "$work"' EXIT
    cd -- "$work"
    mkdir -p lists/partial
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" >sources.list
    apt=(
        apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)"
    )
    step "${apt[@]}" --error-on=any update
    step "${apt[@]}" download "${NEWER_MESA_PACKAGES[@]/%//bookworm-backports}"
    for package in *.deb; do
        dpkg-deb --extract "$package" root
    done
    mv root ../newer-mesa
)

# Debian 12 has no ruff, so the linters come from PyPI, into the build directory.
lint_python() {
    local tools=$TARGET/python-linters
    [[ -x $tools/bin/pip ]] || step /usr/bin/python3 -m venv --system-site-packages "$tools"
    step "$tools/bin/pip" install --quiet "${PYTHON_LINTERS[@]}"
    step "$tools/bin/ruff" format --check --no-cache .
    step "$tools/bin/ruff" check --no-cache .
    step "$tools/bin/python" -m mypy --strict --cache-dir "$tools/cache" --ignore-missing-imports benches tests libocl
}

lint() {
    cargo fmt --version >/dev/null 2>&1 || step rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || step rustup component add clippy
    step cargo fmt --all --check
    step shellcheck x .ci/run fuzz/run
    lint_python
    step cargo clippy "${CARGO_FLAGS[@]}" --all-targets -- -D warnings
}

build() {
    step cargo build "${CARGO_FLAGS[@]}"
}

# CMake holds the one list of what is installed where. The arguments configure it.
install_built() (
    folder=$(mktemp --directory)
    trap '"${installer[@]}" rm -rf -- "$folder"' EXIT
    step cmake -S CMakeLists-compat -B "$folder" --log-level=WARNING \
        "-DCARGO_TARGET_DIR=$(realpath -- "$TARGET")" "$@"
    # Only the copying needs root, whose PATH may have no Cargo.
    step "${installer[@]}" cmake --install "$folder"
)

package() {
    local work=$TARGET/debian/work version
    version=$("$TARGET/release/cruller" --version)
    rm -rf -- "$work" "$TARGET"/debian/*.deb
    mkdir -p -- "$work"
    cp -r packaging/debian CHANGELOG.md README.md docs "$work"
    cat packaging/debian/copyright LICENSE >"$work/debian/copyright"
    sed -i "s/@VERSION@/${version##* }/; s/@DATE@/$(date --rfc-email --reference=CHANGELOG.md)/" \
        "$work/debian/changelog"
    DESTDIR=$(realpath -- "$work")/debian/tmp install_built -DCMAKE_INSTALL_PREFIX=/usr
    (cd -- "$work" && DEB_RULES_REQUIRES_ROOT=no step debian/rules binary)
    rm -rf -- "$work"
}

case "$*" in
bench | "bench "*)
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    build
    step "$TARGET/release/cruller-bench" "${@:2}"
    ;;
build)
    install_packages "${BUILD_PACKAGES[@]}"
    build
    ;;
conformance | "conformance "*)
    install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    build
    # The options' paths are the caller's.
    runner=$(realpath -- "$TARGET/release/conformance")
    cd -- "$OLDPWD"
    step "$runner" "${@:2}"
    ;;
demo)
    install_packages "${BUILD_PACKAGES[@]}"
    build
    step "$TARGET/release/cruller" run -- "$TARGET/release/cruller-demo" "$TARGET/cruller.png"
    ;;
fuzz | "fuzz "*)
    install_packages "${BUILD_PACKAGES[@]}"
    build
    step cargo build "${CARGO_FLAGS[@]}" --example seeds
    step fuzz/run "${@:2}"
    ;;
"install --prefix "?* | "install --prefix="?*)
    [[ $2 == --prefix=* ]] && set -- install --prefix "${2#*=}" "${@:3}"
    (($# == 3)) || fail "install takes only --prefix DIR"
    # The path is the caller's.
    prefix=$(cd -- "$OLDPWD" && realpath --canonicalize-missing --no-symlinks -- "$3")
    install_packages "${BUILD_PACKAGES[@]}" cmake make
    build
    mkdir -p -- "$prefix" 2>/dev/null && [[ -w $prefix ]] || installer=(sudo)
    install_built "-DCMAKE_INSTALL_PREFIX=$prefix"
    ;;
package)
    install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}"
    build
    package
    ;;
test)
    install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    unpack_newer_mesa
    lint
    # The tests use the libraries and executables, which `cargo test` does not put in place.
    build
    step cargo test "${CARGO_FLAGS[@]}" --no-fail-fast
    ;;
help | -h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
