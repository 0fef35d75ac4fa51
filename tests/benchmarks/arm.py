"""Answers some attempts here and on 64-bit ARM under qemu-user, at the same site, and compares the answers.

python -m tests.benchmarks.arm ROOT SITE TRIAL

ROOT comes from arm_root.sh, and SITE has the trial's members enrolled. The processor is a Raspberry Pi 4's.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.trial import Trial, write_attempts
from trilatch.traits import Trait

PROGRAM = "import platform, sys, trilatch.cli; print(platform.machine()); sys.exit(trilatch.cli.main())"


def answers(python, site, table, **settings):
    words = [*python, "-c", PROGRAM, "identify", "--site", site, "--attempts", table, "--json"]
    machine, *lines = subprocess.check_output(words, env=os.environ | settings, text=True).splitlines()
    return machine, list(map(json.loads, lines))


def main(root, site, trial):
    trial = Trial(trial)
    member, stranger = trial.genuine(1)[-1], trial.foreign()[0]
    attempts = [
        *(("genuine", files) for files in trial.genuine(1)[:6]),
        ("no face", {trait: member[trait] for trait in (Trait.FINGERPRINT, Trait.VOICE)}),
        ("borrowed face and voice", member | {Trait.FINGERPRINT: stranger[Trait.FINGERPRINT]}),
        ("stranger", stranger),
    ]
    emulated = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", root, root / "usr/bin/python3.11", "-S"]
    with tempfile.TemporaryDirectory() as scratch:
        table = write_attempts(Path(scratch, "attempts.csv"), [files for _, files in attempts])
        here, ours = answers([sys.executable], site, table)
        path = os.pathsep.join(map(str, (Path(__file__).parents[2] / "device", root / "wheels")))
        there, theirs = answers(emulated, site, table, PYTHONHOME=str(root / "usr"), PYTHONPATH=path)
    print(f"| Attempt | {here} | {there} |\n|---|---|---|")
    for (kind, _), *pair in zip(attempts, ours, theirs, strict=True):
        print(f"| {kind} |", *(f"{each['person'] or each['reason']}, {each['confidence']:.4f} |" for each in pair))
    return [each["person"] for each in ours] != [each["person"] for each in theirs]


if __name__ == "__main__":
    sys.exit(main(*(Path(word).absolute() for word in sys.argv[1:])))
