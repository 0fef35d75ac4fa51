"""Opening on the top of a print. The toy module sees no difference in size, so a whole print stands in for a strip."""

import pytest

from tests.support import glancing, toy
from tests.support.doorway import BLACK, GRANTED, INCOMPLETE, UNKNOWN, WATER, Doorway
from trilatch.door.signals import Cue
from trilatch.recognition.budgets import MOST_GLANCES
from trilatch.terminal.fingers import EARLY_SHARES, Print, Strip, Touch
from trilatch.traits import Trait


def finger(owner):
    return toy.sample(Trait.FINGERPRINT, owner, 9) if isinstance(owner, str) else owner


def send(door, strips):
    """Returns what ends the upload."""
    moment = door.bench.now
    door.reception.arrive(Touch(moment))
    door.wait(1)
    for owner in strips:
        door.reception.arrive(Strip(moment, finger(owner)))
        door.wait(0.3)

    def finish(owner):
        door.reception.arrive(Print(moment, finger(owner)))
        door.wait(0.1)

    return finish


@pytest.fixture
def door(tmp_path):
    return Doorway(tmp_path, replace=glancing.calibration(tmp_path / "plain"))


def test_the_door_opens_once_before_the_print_is_in(door):
    door.show("ada")
    finish = send(door, [WATER, "ada", "ada"])
    assert door.bench.energized
    finish("ada")
    door.wait(6)
    assert (door.answers(), door.unlocks()) == ([GRANTED], 1)


def test_strips_that_fail_cost_the_whole_print_nothing(door):
    door.show("ada")
    finish = send(door, ["eve"] * 3)
    assert (door.cue, door.answers(), door.unlocks()) == (Cue.READING, [], 0)
    finish("ada")
    assert door.answers() == [GRANTED]
    assert door.decisions[-1][0] == {Trait.FACE: 1, Trait.FINGERPRINT: 1}


def test_no_more_glances_are_taken_than_the_budget_covers(door):
    door.show("ada")
    send(door, [*["eve"] * (MOST_GLANCES - 1), "ada"])
    assert (len(door.decisions), door.unlocks()) == (len(EARLY_SHARES), 0)


def test_a_strip_opens_nothing_without_its_owner_s_face(door):
    door.frames = [BLACK]
    send(door, ["ada"])("ada")
    door.wait(5)
    door.show("bob")
    send(door, ["ada"])("ada")
    door.wait(5)
    assert (door.answers(), door.unlocks()) == ([INCOMPLETE, UNKNOWN], 0)


def test_strips_of_a_print_that_is_then_lost_count_as_an_attempt(door):
    door.show("ada")
    for _ in range(3):
        send(door, ["eve"])(None)
    send(door, ["ada"])
    assert (door.answers(), door.unlocks()) == ([UNKNOWN] * 3, 0)
    assert door.reception.delay.failures(door.bench.now) == 3


def test_the_full_reading_follows_a_glance_that_does_not_settle_it(tmp_path):
    door = Doorway(tmp_path, replace=glancing.calibration(tmp_path / "plain", blind=True))
    door.show("ada")
    finish = send(door, ["ada"])
    assert door.unlocks() == 0
    finish("ada")
    assert door.answers() == [GRANTED]
