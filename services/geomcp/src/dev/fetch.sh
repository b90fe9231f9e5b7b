#!/bin/sh
# Usage: fetch.sh postgres|nats-server DIR
# Puts the program in DIR/bin. It needs no privileges and changes nothing outside DIR.
set -u
umask 022
program=$1
dir=$2
nats_release=v2.12.1

# apt-get with its lists and downloads in DIR. Signatures are checked as usual.
private_apt() {
    mkdir -p "$dir/apt/lists/partial" "$dir/apt/archives/partial"
    apt-get -qq -o Dir::State::Lists="$dir/apt/lists" -o Dir::Cache="$dir/apt" \
        -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

unpack_debs() {
    for deb in "$1"/*.deb; do
        dpkg-deb -x "$deb" "$dir/root" || return
    done
}

# Debian 12's own nats-server is too old. The builds of its later suites run on it.
nats_from_debian() {
    keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    # shellcheck disable=SC2016 # apt-get expands the field itself
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 2>/dev/null |
        grep -m 1 '/debian/$') || return
    mkdir -p "$dir/apt"
    echo "deb [signed-by=$keyring] $mirror $1 main" >"$dir/apt/sources.list"
    set -- -o Dir::Etc::SourceList="$dir/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    private_apt "$@" update && (cd "$dir/apt" && private_apt "$@" download nats-server) &&
        unpack_debs "$dir/apt" && cp "$dir"/root/usr/*bin/nats-server "$dir/bin"
}

nats_from_makers() {
    case $(uname -m) in
    x86_64) arch=amd64 ;;
    *) arch=arm64 ;;
    esac
    name=nats-server-$nats_release-$(uname -s | tr '[:upper:]' '[:lower:]')-$arch
    curl -fsSL "https://github.com/nats-io/nats-server/releases/download/$nats_release/$name.tar.gz" |
        tar -xz -C "$dir" && cp "$dir/$name/nats-server" "$dir/bin"
}

postgres_from_apt() {
    command -v apt-get >/dev/null && private_apt update || return
    package=$(apt-cache -o Dir::State::Lists="$dir/apt/lists" -o Dir::Cache="$dir/apt" \
        depends postgresql | grep -m 1 -o 'postgresql-[0-9][0-9]*') || return
    [ "${package#postgresql-}" -ge 15 ] || return
    # This downloads the package and those of its libraries that are not installed.
    private_apt install -y --reinstall --download-only --no-install-recommends "$package" &&
        unpack_debs "$dir/apt/archives" || return
    for name in postgres initdb; do
        cat >"$dir/bin/$name" <<END
#!/bin/sh
export LD_LIBRARY_PATH="$dir/root/usr/lib/$(uname -m)-linux-gnu"
exec "$dir/root/usr/lib/postgresql/${package#postgresql-}/bin/$name" "\$@"
END
        chmod +x "$dir/bin/$name"
    done
}

postgres_from_conda() {
    rm -rf "$dir" && micromamba create -q -y -p "$dir" -c conda-forge postgresql
}

case $program in
postgres) set -- postgres_from_apt postgres_from_conda ;;
*) set -- "nats_from_debian unstable" "nats_from_debian trixie" nats_from_makers ;;
esac
for source; do
    rm -rf "$dir" && mkdir -p "$dir/bin" || exit
    if $source && "$dir/bin/$program" --version; then
        rm -rf "$dir/apt"
        exit 0
    fi
done
exit 1
