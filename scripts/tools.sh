# shellcheck shell=bash
# Sourced from the repository's root. Puts what the tests and benchmarks need in target/tools.

tools=$PWD/target/tools

# Usage: need PROGRAM...
need() {
    local program
    for program; do
        PATH=$PATH:/usr/sbin:$tools/$program/bin
        command -v "$program" >/dev/null && continue
        echo "Fetching $program into $tools" >&2
        services/geomcp/src/dev/fetch.sh "$program" "$tools/$program" >&2
    done
}

# Usage: need_node_modules DIR
# Installs the folder's locked packages, among them the Node that they run on.
need_node_modules() {
    need npm
    if ! cmp -s "$1/package-lock.json" "$1/node_modules/installed.json"; then
        (cd "$1" && npm ci --loglevel error >&2 && cp package-lock.json node_modules/installed.json)
    fi
}

# Sets TEST_CHROMIUM, unless it already names a browser.
need_chromium() {
    [ -n "${TEST_CHROMIUM:-}" ] && return
    need chromium-headless-shell
    TEST_CHROMIUM=$(command -v chromium-headless-shell)
    export TEST_CHROMIUM
}

# Usage: need_venv NAME REQUIREMENTS
need_venv() {
    local venv=$tools/$1 python=python3
    cmp -s "$2" "$venv/installed.txt" && return
    if ! python3 -c 'import ensurepip, sys; assert sys.version_info >= (3, 11)' 2>/dev/null; then
        python=$tools/python3/bin/python3
        [ -x "$python" ] || services/geomcp/src/dev/fetch.sh python3 "$tools/python3" >&2
    fi
    "$python" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
    cp "$2" "$venv/installed.txt"
}
