# Using an installation as a user would, for tools/check-install. It sets `root`, `work` and the like.
# shellcheck shell=bash disable=SC2154

# expect WHAT WANTED GIVEN
expect() {
    [ "$2" = "$3" ] || die "$1: expected '$2', not '$3'"
}

# as_user [KEY=VALUE]... COMMAND... runs it with nothing of ours but the programs in $bin.
as_user() {
    env -i "PATH=$bin:/usr/bin:/bin" "HOME=$work/home" "XDG_RUNTIME_DIR=$work/run" "$@"
}

field() {
    awk -v name="$1" '$1 == name { print $2 }'
}

# The Petersen graph, whose largest cut has 12 of its 15 edges.
write_graph() {
    local k
    echo 10 15
    for k in 0 1 2 3 4; do
        echo $((k + 1)) $(((k + 1) % 5 + 1)) 1
        echo $((k + 1)) $((k + 6)) 1
        echo $((k + 6)) $(((k + 2) % 5 + 6)) 1
    done
}

stop_server() {
    if [ -S "$work/run/qog/qogd.sock" ]; then as_user qogctl stop --force &>/dev/null || true; fi
}

# run_main_job HOME_OF_THE_SERVER
run_main_job() {
    as_user qogctl build petersen.gset >/dev/null 2>build.log || die "$(cat build.log)"
    local pid method solvers=()
    pid=$(as_user qogctl status | sed -n 's/.*, pid //p')
    [[ $(readlink "/proc/$pid/exe") == "$1"/* ]] || die "the server is not the one in $1"
    for method in sa tabu; do
        as_user qog-solve petersen --method $method --target 12 --time 60 >$method.txt &
        solvers+=($!)
    done
    for pid in "${solvers[@]}"; do wait "$pid" || die "a solver failed"; done
    expect "the cuts of two solvers" "12 12" "$(field objective <sa.txt) $(field objective <tabu.txt)"
    expect "the pool's best cut" 12 "$(as_user qogctl best petersen | field objective)"
    as_user qogctl stop 2>/dev/null || die "the server did not stop"
}

# run_python_job HOME_OF_THE_PACKAGE [KEY=VALUE]... PYTHON. No program is on its PATH.
run_python_job() {
    local home=$1
    shift
    expect "the cut found in Python" 12 "$(bin=/nonexistent as_user "$@" "$root/tests/install/job.py" "$home")"
    as_user qogctl stop 2>/dev/null || die "the server that Python started did not stop"
}

# check_manuals PREFIX
check_manuals() {
    local program name
    for program in "$1"/bin/qog*; do
        name=${program##*/}
        compgen -G "$1/share/man/man1/$name.1*" >/dev/null ||
            die "$name has no manual page; install it with qog_install_program"
        [ -f "$1/share/bash-completion/completions/$name" ] || die "$name has no completion"
        expect "$name --version" "$name $version" "$(as_user "$name" --version)"
    done
}

# check_binaries FOLDER...: they need neither the build nor anything of NVIDIA's.
check_binaries() {
    local headers
    headers=$(find "$@" -maxdepth 1 -type f -name '*qog*' -exec objdump -p {} +)
    expect "the NVIDIA libraries that are linked" "" "$(field NEEDED <<<"$headers" | sed -En '/^lib(cu|nv)/p')"
    # An empty entry means the working folder.
    expect "the search paths that are empty, or lead to CUDA or a build" "" \
        "$(awk '$1 ~ /^R(UN)?PATH$/ { print $2 }' <<<"$headers" | tr : '\n' |
            grep -nE -e '^$|/cuda' -e "^($work|${given_build:-$root})/")"
}

# check_libraries FOLDER
check_libraries() {
    local name symbols
    for name in qog qog-solve; do
        expect "the soname" "lib$name.so.0" "$(objdump -p "$1/lib$name.so" | field SONAME)"
        symbols=$(nm -D --defined-only -P "$1/lib$name.so.0")
        if grep -v '^qog_[^_]' <<<"$symbols"; then die "lib$name must not export the above"; fi
    done
}

# build_with_pkg_config LIBRARY_FOLDER
build_with_pkg_config() {
    local flags
    export PKG_CONFIG_LIBDIR=$1/pkgconfig
    # pkg-config escapes spaces, and read without -r undoes that.
    # shellcheck disable=SC2162
    read -a flags <<<"$(pkg-config --cflags --libs qog)"
    cc -std=c11 -pedantic-errors -o recipe "$root/examples/c/recipe.c" "${flags[@]}"
    expect "the example's offset" 10 "$(as_user "LD_LIBRARY_PATH=$1" ./recipe | grep -o 'offset.*' | field offset)"
    # shellcheck disable=SC2162
    read -a flags <<<"$(pkg-config --cflags --libs "qog-solve = $version")"
    cc -std=c11 -pedantic-errors -o solver "$root/tests/install/consumer/consumer.c" "${flags[@]}"
    expect "the cut found in C" 12 "$(bin=/nonexistent as_user "LD_LIBRARY_PATH=$1" ./solver petersen.gset)"
    unset PKG_CONFIG_LIBDIR
}

# build_with_cmake PREFIX
build_with_cmake() {
    rm -rf consumer
    quietly cmake -S "$root/tests/install/consumer" -B consumer "-DCMAKE_PREFIX_PATH=$1"
    quietly cmake --build consumer
    expect "the cut found in C" 12 "$(bin=/nonexistent as_user consumer/consumer petersen.gset)"
}

# activate_units FOLDER starts the service's program on the socket unit's path, as systemd would.
activate_units() {
    if ! command -v systemd-analyze >/dev/null || ! command -v systemd-socket-activate >/dev/null; then
        say "Skipped: the units, since systemd is not installed"
        return
    fi
    local complaints path program manager
    complaints=$(as_user systemd-analyze --user --man=no verify "$1/qogd.socket" "$1/qogd.service" 2>&1) ||
        die "$complaints"
    if grep qogd <<<"$complaints"; then die "systemd-analyze objects to the units"; fi
    path=$(sed -n 's/^ListenStream=%t//p' "$1/qogd.socket")
    program=$(sed -n 's/^ExecStart="\(.*\)".*/\1/p' "$1/qogd.service")
    mkdir -p "$work/run"
    install -d -m "$(sed -n 's/^DirectoryMode=//p' "$1/qogd.socket")" "$work/run${path%/*}"
    as_user timeout 120 systemd-socket-activate -l "$work/run$path" "${program//%%/%}" 2>activated.log &
    manager=$!
    until grep -qs Listening activated.log; do
        kill -0 $manager || die "$(cat activated.log)"
        sleep 0.01
    done
    as_user qogctl stop 2>/dev/null || die "clients do not reach the socket of qogd.socket"
    wait $manager || die "the activated server failed: $(cat activated.log)"
    rm "$work/run$path"
}

# use_prefix PREFIX tries all that `cmake --install` or the .deb put there.
use_prefix() {
    local package=$1/lib/python3/dist-packages libraries
    libraries=$(dirname "$(find "$1" -name libqog.so)")
    bin=$1/bin
    check_manuals "$1"
    check_binaries "$bin" "$libraries"
    check_libraries "$libraries"
    run_main_job "$bin"
    run_python_job "$1" "PYTHONPATH=$package" "$python"
    build_with_pkg_config "$libraries"
}
