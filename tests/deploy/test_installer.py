"""The installer, in a scratch root. A script stands in for `chroot`, and records what would have run inside."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import need

DEPLOY = Path(__file__).parents[2] / "deploy"
CHROOT = """#!/bin/sh
root=$1; shift
echo "$*" >> "$root/../commands"
case "$*" in
"id -u") echo 0 ;;
"getconf LONG_BIT") echo "${BITS:-64}" ;;
*"import numpy"*) echo 1.24.2 ;;
"getent passwd trilatch") grep -q ^useradd "$root/../commands" ;;
"getent group input") exit 2 ;;
"install --directory"*) mkdir -p "$root/var/lib/trilatch" ;;
*" init --site "*) touch "$root/var/lib/trilatch/site.db" ;;
esac
"""
FILES = {
    "etc/os-release": "ID=debian\nVERSION_CODENAME=bookworm\n",
    "etc/rpi-issue": "Raspberry Pi reference\n",
    "boot/firmware/config.txt": "camera_auto_detect=1\n[cm4]\notg_mode=1",
    "boot/firmware/cmdline.txt": "console=serial0,115200 console=tty1 root=PARTUUID=1-02 rootwait\n",
    "var/tmp/other": "",
    "../bundle/manifest.json": "{}",
    "../bin/chroot": CHROOT,
}


@pytest.fixture
def root(tmp_path):
    need(shutil.which("systemctl"), "needs systemd: apt install systemd")
    for name, content in FILES.items():
        path = (tmp_path / "scratch root" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    (tmp_path / "bin/chroot").chmod(0o755)
    return tmp_path / "scratch root"


def install(root, *words, **more):
    environment = os.environ | {"PATH": f"{root.parent / 'bin'}:{os.environ['PATH']}"} | more
    words = [DEPLOY / "install.sh", "--root", root, *words]
    return subprocess.run(words, env=environment, cwd=root, capture_output=True, text=True)


def contents(root):
    return {
        path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes() for path in root.rglob("*")
    }


def test_the_scripts_pass_shellcheck():
    need(shutil.which("shellcheck"), "needs shellcheck: apt install shellcheck")
    subprocess.run(["shellcheck", DEPLOY / "install.sh", DEPLOY / "trilatch"], check=True)


def test_the_terminal_keeps_temporary_files_off_the_card():
    lines = (DEPLOY / "systemd/trilatch.service").read_text().splitlines()
    assert {"RuntimeDirectory=trilatch", "Environment=TMPDIR=/run/trilatch"} <= set(lines)


def test_a_second_run_changes_nothing(root):
    first = install(root, "--bundle", root.parent / "bundle")
    assert (first.returncode, "sudo reboot" in first.stdout) == (0, True), first.stderr
    installed = contents(root)
    second = install(root, "--bundle", root.parent / "bundle")
    assert (second.returncode, "sudo reboot" in second.stdout) == (0, False)
    assert contents(root) == installed

    commands = (root.parent / "commands").read_text()
    assert [commands.count(text) for text in ("useradd", " init --site", "groups input")] == [1, 1, 0]
    assert all(text in commands for text in ("python3-picamera2", "--system-site-packages", "numpy==1.24.2"))
    assert (root / "boot/firmware/cmdline.txt").read_text() == "console=tty1 root=PARTUUID=1-02 rootwait\n"
    assert (root / "boot/firmware/config.txt").read_text().startswith(FILES["boot/firmware/config.txt"] + "\n#")
    assert (root / "etc/systemd/system/multi-user.target.wants/trilatch.service").is_symlink()
    assert [path.name for path in (root / "var/tmp").iterdir()] == ["other"]


def test_the_installed_units_pass_systemd_analyze(root):
    assert install(root, "--keep-serial").returncode == 0
    assert (root / "boot/firmware/config.txt").read_text() == FILES["boot/firmware/config.txt"]
    units = sorted(path for path in (root / "etc/systemd/system").glob("trilatch*") if path.is_file())
    assert len(units) == 3
    for unit in units:  # it checks that the program is there
        unit.write_text(unit.read_text().replace("/opt/trilatch/bin", str(Path(sys.executable).parent)))
    result = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (result.returncode, [line for line in result.stderr.splitlines() if "trilatch" in line]) == (0, [])
    rating = subprocess.run(["systemd-analyze", "security", "--offline=yes", "--threshold=30", units[-1]])
    assert rating.returncode == 0


@pytest.mark.parametrize(
    ("words", "more", "message"),
    [
        ([], {"BITS": "32"}, "needs a 64-bit system"),
        (["--bundle", "."], {}, "is not a bundle"),
        (["--bundle"], {}, "needs a folder"),
        (["--fast"], {}, "unknown option"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(root, words, more, message):
    before = contents(root)
    result = install(root, *words, **more)
    assert (result.returncode, message in result.stderr) == (2, True)
    assert contents(root) == before
