import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trilatch.errors import InputError
from trilatch.recognition.budgets import BORROWED_BUDGET, MOST_GLANCES, look_cost, points
from trilatch.recognition.decision import Case, Judge, Reason
from trilatch.recognition.fuzzy import Shape
from trilatch.recognition.rule import DEFAULT_RULE, AccessRule
from trilatch.traits import Trait
from trilatch_training.fusion import rule_base
from trilatch_training.fusion.thresholds import thresholds

INTEGRATOR = rule_base.integrator(Shape.GAUSSIAN)
JUDGE = Judge(INTEGRATOR, thresholds(INTEGRATOR, step=0.25))
FACE_AND_PIN = AccessRule.parse(["face+pin"])
decades = arrays(float, (2, 3), elements=st.floats(0, 30))


def decide(*rows, rule=DEFAULT_RULE, enrolled=30, **more):
    """Each row is one person's (face, fingerprint, voice)."""
    rules = dict.fromkeys(["ada", "bo"][: len(rows)], rule)
    return JUDGE.decide(Case(rules, np.array(rows, float), enrolled, **more))


@pytest.mark.parametrize(("evidence", "winner"), [((6, 9, 0), Trait.FINGERPRINT), ((0, 5, 6), Trait.VOICE)])
def test_the_fingerprint_and_one_other_trait_open(evidence, winner):
    decision = decide(evidence, (1, 0, 1))
    assert (decision.granted, decision.person, decision.winner) == (True, "ada", winner)


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([(30, 2.9, 30)], id="photo and recording"),
        pytest.param([(3, 30, 1.5)], id="copied finger"),
        pytest.param([(30, 0, 0), (0, 30, 0)], id="two members' traits"),
        pytest.param([(4, 30, 0), (9, 0, 0)], id="a look-alike member with a copied finger"),
    ],
)
def test_borrowed_traits_are_not_recognized(rows):
    decision = decide(*rows)
    assert (decision.reason, decision.person, decision.winner) == (Reason.NOT_RECOGNIZED, None, None)


@pytest.mark.parametrize("rival", [(8, 8, 0), (7, 2, 6)])
def test_someone_else_coming_close_is_ambiguous(rival):
    decision = decide((8, 8, 0), rival)
    assert (decision.reason, decision.person) == (Reason.AMBIGUOUS, None)


def test_a_face_and_a_voice_that_fall_a_little_short_bear_each_other_out():
    assert decide((2.8, 9, 2.4)).granted
    assert not decide((2.8, 9, 2.4), live=False).granted
    assert not decide((9, 2.8, 9)).granted


@pytest.mark.parametrize(
    ("evidence", "lead", "rule", "granted"),
    [
        ((3.2, 9, 0), Trait.FACE, DEFAULT_RULE, True),
        ((0, 9, 3.5), Trait.FACE, DEFAULT_RULE, False),
        ((0, 9, 3.7), Trait.FACE, DEFAULT_RULE, True),
        ((0, 9, 3.2), Trait.VOICE, DEFAULT_RULE, True),
        ((3.5, 9, 0), Trait.VOICE, DEFAULT_RULE, False),
        ((0, 9, 3.2), Trait.FACE, AccessRule.parse(["fingerprint+voice", "face+pin"]), True),
    ],
)
def test_of_two_traits_that_would_each_do_only_the_first_has_the_low_gate(evidence, lead, rule, granted):
    assert decide(evidence, rule=rule, leads={"ada": lead}).granted is granted


@pytest.mark.parametrize(("lead", "follower"), [(Trait.FACE, Trait.VOICE), (Trait.VOICE, Trait.FACE)])
def test_a_borrowed_finger_stays_within_its_budget(lead, follower):
    """An impostor's evidence is exponential, so a sum over a fine grid gives the chance."""
    step = 0.004
    axis = np.arange(step / 2, 8, step)
    face, voice = np.meshgrid(axis, axis)
    evidence = np.stack([face, np.zeros_like(face), voice], axis=-1)
    opens = points(lead, evidence) | points(follower, evidence, follows=True)
    assert 0.9 < (opens * 10 ** -(face + voice)).sum() * (step * np.log(10)) ** 2 / BORROWED_BUDGET <= 1


def test_a_larger_site_asks_for_more():
    assert decide((3.6, 3.6, 0), enrolled=10).granted
    assert decide((3.6, 3.6, 0), enrolled=10_000).reason is Reason.NOT_RECOGNIZED
    assert decide((30, 30, 30), enrolled=10**9).reason is Reason.NOT_RECOGNIZED  # past the table, the door stays shut


def test_a_photograph_gives_no_evidence():
    assert decide((9, 9, 0), live=False).reason is Reason.NOT_RECOGNIZED
    assert decide((9, 9, 9), live=False).granted


@pytest.mark.parametrize(
    ("live", "knows_pin", "granted"),
    [
        (True, {"ada"}.__contains__, True),
        (None, {"ada"}.__contains__, False),
        (True, {"bo"}.__contains__, False),
        (True, None, False),
    ],
)
def test_without_a_fingerprint_the_face_must_be_live_and_the_pin_right(live, knows_pin, granted):
    assert decide((9, 0, 0), rule=FACE_AND_PIN, live=live, knows_pin=knows_pin).granted is granted


@given(decades, st.integers(0, 1), st.integers(0, 2), st.sampled_from([np.nan, np.inf]))
def test_nan_never_grants(evidence, row, column, fault):
    evidence[row, column] = fault
    assert not decide(*evidence).granted


@given(decades, st.integers(0, 2), st.floats(0, 10))
def test_more_evidence_never_turns_a_grant_into_a_refusal(evidence, column, more):
    before = decide(*evidence)
    evidence[0, column] += more
    assert before.person != "ada" or decide(*evidence).person == "ada"


@pytest.mark.parametrize("share", [0.04, 0.4])
def test_any_number_of_looks_and_their_glances_fit_one_budget(share):
    glances = [False, *[True] * MOST_GLANCES]
    assert sum(10 ** -look_cost(look, each, share) for look in range(1, 60) for each in glances) == pytest.approx(1)


@pytest.mark.parametrize(
    ("texts", "message"), [(["face+voice"], "needs a PIN"), (["iris+pin"], "'iris'"), ([], "at least one")]
)
def test_an_unsafe_or_misspelt_rule_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        AccessRule.parse(texts)


@given(st.lists(st.text(alphabet="pinfaceFPIN+ ", max_size=12), max_size=3))
def test_any_text_gives_a_rule_that_reads_back_or_a_clear_error(texts):
    try:
        rule = AccessRule.parse(texts)
    except InputError:
        return
    assert AccessRule.parse(rule.spelled()) == rule
