"""Prints the tables of docs/speed.md.

TRIAL holds enroll/ and probe/, two data sets; someone who is only in probe/ is a stranger. POPULATION is a data set of
other people, from whom generated ones are drawn.
"""

import argparse
import os
import pickle
import shutil
import tempfile
from pathlib import Path

from tests.benchmarks import attempt_times, command_times, crowd, service_times
from tests.benchmarks.trial import Trial
from tests.support.replay import enrolled_site
from trilatch import dataset
from trilatch.recognition.bundle import Bundle
from trilatch.site.site import Site

PARTS = ("attempts", "growth", "service", "wire", "commands")


class Sites:
    """The trial's members among generated people. Real templates are slow to make, so they are kept between runs."""

    def __init__(self, arguments, trial, scratch):
        self._scratch = scratch
        kept = arguments.keep / f"{Bundle.open(arguments.bundle).digest[:16]}-{arguments.trial.name}"
        self._members, donors = kept / "site", kept / "donors"
        if not donors.exists():
            shutil.rmtree(kept, ignore_errors=True)
            with enrolled_site(self._members, arguments.bundle, trial.members) as site:
                donors.write_bytes(pickle.dumps(crowd.donors(site.gate.warm(), dataset.scan(arguments.population))))
        self.donors = pickle.loads(donors.read_bytes())

    def folder(self, size):
        if not (folder := self._scratch / str(size)).exists():
            with Site.open(shutil.copytree(self._members, folder)) as site:
                crowd.fill(site, size, self.donors)
        return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bundle", "trial", "population"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, default=Path("build/bench"), help="for what later runs can use again")
    arguments = parser.parse_args()
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        parser.error("set OPENBLAS_NUM_THREADS=1, as the installed service does")
    trial = Trial(arguments.trial)
    with tempfile.TemporaryDirectory() as scratch:
        sites = Sites(arguments, trial, Path(scratch))
        tables = {
            "attempts": lambda: attempt_times.against_usual(sites, trial, arguments.keep.absolute() / "usual"),
            "growth": lambda: attempt_times.growth(sites, trial),
            "service": lambda: service_times.footprint(sites, trial),
            "wire": lambda: service_times.wire(sites, trial),
            "commands": lambda: command_times.commands(sites, trial, arguments.bundle, Path(scratch)),
        }
        for part in arguments.only:
            rows = tables[part]()
            heading = next(rows)
            print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|", flush=True)
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
