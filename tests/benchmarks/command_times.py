"""Each command from start to exit, and the Python API, at a usual site and at one ten times its size."""

import os
import resource
import shutil
import subprocess
from functools import partial

from tests.benchmarks.attempt_times import timed
from tests.benchmarks.service_times import TRILATCH
from trilatch.site.site import Site

SIZES = (100, 1_000)
MAY_SAY_NO = ("doctor",)  # there is no hardware
PASSPHRASE = "only for a benchmark"


def run(program, *words, **settings):
    """CPU milliseconds, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    settings = os.environ | {"TRILATCH_PASSPHRASE": PASSPHRASE} | settings
    done = subprocess.run([TRILATCH.with_name(program), *words], env=settings, capture_output=True, check=False)
    if done.returncode and words[0] not in MAY_SAY_NO:
        raise SystemExit(done.stderr.decode())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (sum(after[:2]) - sum(before[:2])), done.stdout


def _command_times(folder, trial, bundle):
    shown = [word for trait, file in trial.genuine(1)[0].items() for word in (f"--{trait}", file)]
    newcomer = [
        word for trait, files in trial.probes[trial.strangers[0]].items() for word in (f"--{trait}", *files[:3])
    ]
    table, backup = folder.with_suffix(".csv"), folder.with_suffix(".backup")
    trilatch = partial(run, "trilatch", TRILATCH_SITE=str(folder))
    table.write_bytes(trilatch("people", "list", "--csv")[1])
    commands = {
        "--help": [],
        "init": ["--site", folder.with_suffix(".new"), "--bundle", bundle],
        "enroll": ["Newcomer", *newcomer],
        "identify": shown,
        "identify --scores": shown,
        "people list": [],
        "people import": [table],
        "people export": ["Newcomer", folder.with_suffix(".zip")],
        "people remove": ["Newcomer"],
        "groups set": ["staff", "always"],
        "holidays add": ["2030-12-25"],
        "clock show": [],
        "console show": [],
        "log search": [],
        "log verify": [],
        "update --status": [],
        "doctor": [],
        "backup": [backup],
        "restore": [backup, "--site", folder.with_suffix(".restored")],
    }
    for command, rest in commands.items():
        yield f"`trilatch {command}`", trilatch(*command.split(), *rest)[0]


def _api_times(folder, trial):
    milliseconds, site = timed(Site.open, folder)
    yield "`Site.open`", milliseconds
    with site:
        yield "The first `identify`", timed(site.identify, *trial.genuine(1)[0].values())[0]
        yield "A later `identify`", timed(site.identify, *trial.genuine(1)[0].values())[0]
        samples = {trait: files[:3] for trait, files in trial.probes[trial.strangers[0]].items()}
        for label, work in {
            "`enroll`": partial(site.enroll, "Newcomer", samples),
            "`people.all`": site.people.all,
            "`remove`": partial(site.remove, "Newcomer"),
        }.items():
            yield label, timed(work)[0]


def commands(sites, trial, bundle, scratch):
    columns = []
    for size in SIZES:
        folder = shutil.copytree(
            sites.folder(size), scratch / f"commands-{size}", ignore=shutil.ignore_patterns("*.sock")
        )
        columns.append(dict([*_command_times(folder, trial, bundle), *_api_times(folder, trial)]))
    yield "Command or call", *(f"{size:,} enrolled, ms" for size in SIZES)
    for label in columns[0]:
        yield label, *(f"{column[label]:,.0f}" for column in columns)
