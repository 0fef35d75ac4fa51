#!/bin/bash
# Installs or upgrades the door terminal on 64-bit Raspberry Pi OS, from this clone. It is safe to run again.
set -euo pipefail
umask 022

USAGE="usage: sudo deploy/install.sh [--bundle DIR] [--keep-serial] [--root DIR]
  --bundle DIR   create the site from this bundle, if there is no site yet
  --keep-serial  leave the boot settings alone: the fingerprint sensor is on a USB adapter
  --root DIR     install into a mounted image or a chroot, and start nothing"
PREFIX=/opt/trilatch
SITE=/var/lib/trilatch
UNITS=/etc/systemd/system
MARK="# Trilatch: the fingerprint sensor's serial port"

deploy=$(dirname "$(realpath "$0")")
root="" bundle="" keep_serial="" reboot=""

fail() {
    echo "install.sh: $1" >&2
    exit 2
}

inside() {
    if [[ $root ]]; then chroot "$root" "$@"; else "$@"; fi
}

read_options() {
    while (($#)); do
        case $1 in
        --bundle | --root)
            [[ -d ${2:-} ]] || fail "$1 needs a folder"
            printf -v "${1#--}" %s "$(realpath "$2")"
            shift
            ;;
        --keep-serial) keep_serial=yes ;;
        -h | --help) echo "$USAGE" && exit ;;
        *) fail "unknown option $1; see --help" ;;
        esac
        shift
    done
}

check_system() {
    [[ $(inside id -u) == 0 ]] || fail "run this with sudo"
    [[ $(inside getconf LONG_BIT) == 64 ]] || fail "needs a 64-bit system, as ONNX Runtime has no 32-bit ARM build"
    grep -Eqx 'VERSION_CODENAME=(bookworm|trixie)' "$root/etc/os-release" || fail "needs Bookworm or Trixie"
    [[ ! $bundle || -f $bundle/manifest.json ]] || fail "$bundle is not a bundle; make one with train-and-export"
}

install_packages() {
    local packages=(python3-venv python3-numpy libportaudio2)
    if [[ -f $root/etc/rpi-issue ]]; then
        packages+=(python3-picamera2 python3-lgpio)
    else
        echo "This is not Raspberry Pi OS, so ribbon cameras and the header's pins won't work." >&2
    fi
    inside apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive inside apt-get install --quiet --yes --no-install-recommends "${packages[@]}"
}

add_user() {
    inside getent passwd trilatch >/dev/null ||
        inside useradd --system --user-group --home-dir "$SITE" --shell /usr/sbin/nologin trilatch
    for group in gpio video audio dialout input; do
        if inside getent group "$group" >/dev/null; then inside usermod --append --groups "$group" trilatch; fi
    done
    inside install --directory --owner trilatch --group trilatch --mode 0700 "$SITE"
}

install_program() {
    local numpy
    # picamera2 comes from apt, so it needs the system's Python, and breaks on any numpy but the system's.
    numpy=$(inside /usr/bin/python3 -c 'import numpy; print(numpy.__version__)')
    inside /usr/bin/python3 -m venv --system-site-packages "$PREFIX"
    mkdir "$root$scratch/source"
    cp --recursive "$deploy"/../{pyproject.toml,README.md,LICENSE,device,export,training,deploy} "$root$scratch/source"
    inside "$PREFIX/bin/pip" install --quiet --no-cache-dir --only-binary :all: \
        "numpy==$numpy" "$scratch/source[hardware,console,mqtt,osdp]"
    install -D --mode 0755 "$deploy/trilatch" "$root/usr/local/bin/trilatch"
}

install_units() {
    install -D --mode 0644 --target-directory "$root$UNITS" "$deploy"/systemd/trilatch*
    for service in trilatch trilatch-update; do
        install -D --mode 0644 "$deploy/systemd/sandbox.conf" "$root$UNITS/$service.service.d/10-sandbox.conf"
    done
    install -D --mode 0644 "$deploy/systemd/watchdog.conf" "$root/etc/systemd/system.conf.d/trilatch.conf"
    systemctl ${root:+--root "$root"} --quiet enable trilatch.service trilatch-update.timer
}

# Puts the good UART on pins 8 and 10 as /dev/ttyAMA0, and takes the login console off it.
free_serial_port() {
    local boot=$root/boot/firmware
    [[ ! $keep_serial && -f $boot/config.txt ]] || return 0
    if ! grep -Fqx "$MARK" "$boot/config.txt"; then
        printf '%s\n' "" "$MARK" "[pi3]" dtoverlay=disable-bt "[pi4]" dtoverlay=disable-bt \
            "[pi02]" dtoverlay=disable-bt "[pi5]" dtoverlay=uart0-pi5 "[all]" enable_uart=1 >>"$boot/config.txt"
        reboot=yes
    fi
    if grep -Eq 'console=(serial0|ttyAMA0)' "$boot/cmdline.txt"; then
        sed -E --in-place=.before-trilatch 's/console=(serial0|ttyAMA0)[^ ]* ?//g' "$boot/cmdline.txt"
        reboot=yes
    fi
    systemctl ${root:+--root "$root"} --quiet mask hciuart.service serial-getty@ttyAMA0.service
}

create_site() {
    [[ $bundle && ! -f $root$SITE/site.db ]] || return 0
    cp --recursive "$bundle" "$root$scratch/bundle"
    chmod --recursive a+rX "$root$scratch"
    inside /usr/local/bin/trilatch init --site "$SITE" --bundle "$scratch/bundle"
}

read_options "$@"
check_system
scratch=$(mktemp --directory "$root/var/tmp/trilatch-XXXXXX")
scratch=${scratch#"$root"}
trap 'rm -rf "${root}${scratch:?}"' EXIT

install_packages
add_user
install_program
install_units
free_serial_port
create_site
if [[ ! $root ]]; then
    sync
    systemctl daemon-reload
    systemctl restart trilatch.service trilatch-update.timer
fi

echo "Trilatch is installed. Next:"
[[ -f $root$SITE/site.db ]] || echo "  sudo trilatch init --bundle BUNDLE"
echo "  sudo nano $SITE/config.toml"
if [[ $reboot ]]; then echo "  sudo reboot"; else echo "  sudo systemctl restart trilatch"; fi
echo "  sudo trilatch doctor"
