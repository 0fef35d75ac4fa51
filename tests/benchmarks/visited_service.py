"""The service, with pickled visitors from standard input. As at a door, it loads no decoders of files."""

import pickle
import sys

from trilatch.cli import run  # noqa: F401 - all that the command imports
from trilatch.simulation.rig import Rig
from trilatch.site.site import Site
from trilatch.terminal import integrations
from trilatch.terminal.service import Terminal

with (
    Site.open(sys.argv[1]) as site,
    Rig(site.config) as rig,
    Terminal(site, rig.parts()) as terminal,
    integrations.running(terminal),
):
    while sys.stdin.buffer.peek():
        print(rig.play(terminal, pickle.load(sys.stdin.buffer)).kind, flush=True)
