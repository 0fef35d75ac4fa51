"""Updates that die at random moments, as in a power cut."""

import os
import random
import shutil
import signal
import threading
from collections import Counter

import pytest

from tests.support.fleet import admits, enroll, names
from trilatch.site.site import Site
from trilatch.update import follow, poll  # noqa: F401 - imported once, not by each child

KILLS = 100
PEOPLE = ["ada", "bob", "cyd"]


def update_in_a_child(folder, fleet, seconds=0):
    """Someone enrolls meanwhile. After that much CPU time the kernel ends the child, with no clean-up."""
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            site = Site.open(folder)
            desk = threading.Timer(seconds / 2, enroll, (site, "dee"))
            desk.start()
            problems = poll.check(site, str(fleet.repository), root=fleet.root).problems
            desk.join()
            os._exit(len(problems))
        finally:
            os._exit(99)
    _, status, usage = os.wait4(child, 0)
    assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGPROF)
    return os.WIFSIGNALED(status), usage.ru_utime + usage.ru_stime


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_hundred_kills_leave_a_whole_old_or_a_whole_new_bundle(fleet):
    pristine = fleet.door(people=PEOPLE)
    old, new = pristine.bundles.live(), fleet.publish(version=1).bundle
    pristine.close()
    folder, chance, left = fleet.folder / "victim", random.Random(0), Counter()
    _, whole = update_in_a_child(shutil.copytree(pristine.folder, folder), fleet)

    while left.total() < KILLS:
        shutil.rmtree(folder)
        killed, _ = update_in_a_child(
            shutil.copytree(pristine.folder, folder), fleet, chance.uniform(1e-3, 1.1 * whole)
        )
        with Site.open(folder) as site:
            live, enrolled = site.bundles.live(), names(site)
            left[live] += killed
            site.check()
            assert site.bundles.open(live)
            assert enrolled in (PEOPLE, [*PEOPLE, "dee"])
            assert all(admits(site, name) for name in enrolled)
            if left.total() % 4 == 0:
                enroll(site, "eve")
                fleet.update(site)
                assert site.bundles.live() == new
                assert all(admits(site, name) for name in [*enrolled, "eve"])
    print(f"a whole update takes {whole:.2f} s; {left[old]} kills left the old bundle and {left[new]} the new")
    assert set(left) <= {old, new}
