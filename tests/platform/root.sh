# shellcheck shell=sh
# Throwaway Debian systems for the slow checks. Needs root, debootstrap and systemd-nspawn.
# They are kept under $DIFFESTD_ROOTS, so that a second run downloads nothing.

roots=${DIFFESTD_ROOTS:-/var/tmp/diffestd-roots}

say() {
    printf '== %s\n' "$*"
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

[ "$(id -u)" = 0 ] || fail "this check needs root"
for tool in debootstrap systemd-nspawn; do
    command -v "$tool" >/dev/null || fail "install debootstrap and systemd-container"
done

# root_open NAME SUITE: sets $root to a minimal system, or to what the last run made of it.
root_open() {
    install -d -m 700 "$roots"
    if [ ! -d "$roots/$2" ]; then
        rm -rf --one-file-system "$roots/$2.part"
        debootstrap --variant=minbase "$2" "$roots/$2.part" >"$roots/$2.log"
        echo force-unsafe-io >"$roots/$2.part/etc/dpkg/dpkg.cfg.d/throwaway"
        mv "$roots/$2.part" "$roots/$2"
    fi
    root=$roots/$1
    [ -d "$root" ] || cp -a "$roots/$2" "$root"
    echo '127.0.0.1 localhost' >"$root/etc/hosts"
}

# root_fresh NAME SUITE: the same, with nothing left from the last run.
root_fresh() {
    rm -rf --one-file-system "${roots:?}/$1"
    root_open "$@"
}

# root_run SCRIPT [OPTION...]: runs shell commands in the root. The options are systemd-nspawn's.
root_run() {
    script=$1
    shift
    systemd-nspawn --quiet --register=no --keep-unit --console=pipe --as-pid2 --directory="$root" \
        --resolv-conf=copy-host --setenv=DEBIAN_FRONTEND=noninteractive \
        --setenv=PATH=/usr/lib/ccache:/usr/sbin:/usr/bin --setenv=MAKEFLAGS="-j$(nproc)" \
        --setenv=DEB_BUILD_OPTIONS="terse ${DEB_BUILD_OPTIONS:-}" "$@" sh -ec "$script" </dev/null
}

# root_apt ARGUMENT...: runs apt-get in the root, and shows its output only if it fails.
root_apt() {
    root_run "apt-get update && apt-get -y --no-install-recommends $*" >"$root.log" 2>&1 ||
        fail "$(tail -n 20 "$root.log")"
}

# root_unpack TARBALL: puts the source in the root's /build/diffestd.
root_unpack() {
    rm -rf "$root/build"
    mkdir -p "$root/build/diffestd"
    tar -xf "$1" -C "$root/build/diffestd" --strip-components=1 --no-same-owner
}

# root_builder ARCHITECTURE SUITE TARBALL: a root with the source and all that builds its package.
root_builder() {
    root_open "build-$1-$2" "$2"
    root_unpack "$3"
    root_run "dpkg --add-architecture $1"
    root_apt build-dep --host-architecture "$1" /build/diffestd
    compiler=crossbuild-essential-$1
    [ "$1" != "$(dpkg --print-architecture)" ] || compiler=build-essential
    root_apt install ccache "$compiler"
}

# root_package ARCHITECTURE TARBALL: builds the Debian 12 package, and leaves it in build-packages/.
root_package() {
    root_builder "$1" bookworm "$2"
    root_run "cd /build/diffestd && dpkg-buildpackage --no-sign --host-arch $1" >"$root.log" 2>&1 ||
        fail "$(tail -n 40 "$root.log")"
    mkdir -p build-packages
    cp "$root"/build/diffestd_*.deb build-packages/
    lintian --allow-root --fail-on error "$root"/build/*.changes
    say "built and passed lintian: $(basename "$root"/build/diffestd_*.deb)"
}
