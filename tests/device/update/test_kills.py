"""Updates that die at random moments, with no chance to clean up."""

import os
import random
import shutil
import signal
import sys
import threading
from collections import Counter
from functools import partial

import pytest

from tests.support.fleet import admits, enroll, names
from trilatch.site.site import Site
from trilatch.update import install, poll

KILLS = 100
SWITCH_CALLS = 2400  # profiler events from the start of the switch to about the end of the update
PEOPLE = ["ada", "bob"]


def die_after_working(seconds):
    """By CPU time, so a busy machine moves no kill."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def die_in_the_switch(calls):
    """It is too brief for the timer to hit often, so count function calls from its start."""
    switch, left = install.switch, iter(range(calls))

    def doomed(*arguments):
        sys.setprofile(lambda *_: next(left, None) is None and os.kill(os.getpid(), signal.SIGKILL))
        switch(*arguments)

    install.switch = doomed


def update_in_a_child(folder, fleet, doom, enroll_after=0):
    """Someone enrolls meanwhile. Returns whether the child was killed, and its CPU time."""
    if (child := os.fork()) == 0:
        try:
            doom()
            site = Site.open(folder)
            desk = threading.Timer(enroll_after, enroll, (site, "cyd", [0]))
            desk.start()
            os._exit(len(poll.check(site, str(fleet.repository), root=fleet.root).problems))
        finally:
            os._exit(99)
    _, status, usage = os.wait4(child, 0)
    assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGPROF, -signal.SIGKILL)
    return os.WIFSIGNALED(status), usage.ru_utime + usage.ru_stime


@pytest.mark.long(seconds=30)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_hundred_kills_leave_a_whole_old_or_a_whole_new_bundle(fleet):
    pristine = fleet.door(people=PEOPLE)
    old, new = pristine.bundles.live(), fleet.publish(version=1).bundle
    pristine.close()
    fleet.update(fleet.door("warm-up"))  # so that no child spends its life importing
    folder, chance, left = fleet.folder / "victim", random.Random(0), Counter()
    _, whole = update_in_a_child(shutil.copytree(pristine.folder, folder), fleet, lambda: None)

    while left.total() < KILLS:
        anywhere = partial(die_after_working, chance.uniform(1e-3, whole))
        doom = anywhere if left.total() % 4 else partial(die_in_the_switch, chance.randrange(SWITCH_CALLS))
        shutil.rmtree(folder)
        killed, _ = update_in_a_child(shutil.copytree(pristine.folder, folder), fleet, doom, chance.uniform(0, whole))
        with Site.open(folder) as site:
            live, enrolled = site.bundles.live(), names(site)
            left[live] += killed
            site.check()
            assert enrolled in (PEOPLE, [*PEOPLE, "cyd"])
            assert all(admits(site, name) for name in enrolled)  # which also checks every file of the bundle
            if left.total() % 7 == 0:
                enroll(site, "dee")
                fleet.update(site)
                assert site.bundles.live() == new
                assert all(admits(site, name) for name in [*enrolled, "dee"])
    print(f"{left[old]} kills left the old bundle and {left[new]} the new")
    assert set(+left) == {old, new}
