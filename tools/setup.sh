# What tools/quickstart, tools/check and .ci/run share: installing packages and building.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages GROUP installs what is missing of that group in tools/packages.txt.
install_packages() {
    local name group wanted=() missing=()
    while read -r name group _; do
        if [ "$group" = "$1" ]; then wanted+=("$name"); fi
    done <"$root/tools/packages.txt"
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        say "This system has no apt. It needs its own forms of: ${wanted[*]}"
        return
    fi
    for name in "${wanted[@]}"; do
        case $(dpkg-query -W -f '${Status}\n' "$name" 2>/dev/null) in
        *"ok installed"*) ;;
        *) missing+=("$name") ;;
        esac
    done
    if [ ${#missing[@]} -eq 0 ]; then return; fi

    say "Installing Debian packages: ${missing[*]}"
    if [ "$(id -u)" -ne 0 ] && ! command -v sudo >/dev/null; then
        die "installing needs root, and there is no sudo; as root, run: apt-get install ${missing[*]}"
    fi
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get -qq update >&2 || say "Some package lists could not be updated"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
        "${missing[@]}" >&2 || die "apt-get failed; install ${missing[*]}, then run this again"
}

# install_python fills the virtual environment $venv from tests/python/requirements.txt. All build
# folders share it.
venv=$root/build-venv
install_python() {
    local listed=$root/tests/python/requirements.txt
    if cmp -s "$listed" "$venv/requirements.txt" && "$venv/bin/python" -c '' 2>/dev/null; then return; fi
    install_packages test
    say "Installing Python packages into $venv"
    "$venv/bin/python" -m pip --version &>/dev/null || python3 -m venv --clear "$venv" >&2 ||
        die "python3 -m venv failed; install Python 3.10 or later, with venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$listed" >&2 ||
        die "pip failed; check that it reaches a package index, then run this again"
    cp "$listed" "$venv/requirements.txt"
}

# configure FOLDER [CMAKE_FLAG...]. A folder that exists keeps its generator and its settings.
configure() {
    local folder=$1
    shift
    if [ ! -f "$folder/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        set -- -G Ninja "$@"
    fi
    cmake -S "$root" -B "$folder" "$@" | sed -n 's/^-- QoG: /== QoG: /p' >&2
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    say "Building in $folder"
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
        --target "${@:-all}" >&2
}
