import json
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest

from tests.benchmarks.trial import write_attempts
from tests.support import glancing, toy
from tests.support.sites import run, visit
from tests.support.terminal import make_site, visitor
from trilatch.access.pins import Guesses, make_pin
from trilatch.recognition.budgets import AMPLE_AREA
from trilatch.recognition.bundle import Bundle
from trilatch.recognition.calibration import ModuleCalibration
from trilatch.recognition.module import Module
from trilatch.recognition.recognizer import Recognizer
from trilatch.recognition.staging import Look
from trilatch.site.people import guesses_name
from trilatch.traits import Trait
from trilatch_training.fingerprint import synthetic

FACE, GLANCE, VOICE, PRINT = ("face", False), ("fingerprint", True), ("voice", False), ("fingerprint", False)


def site_at(folder, blind=False):
    return make_site(folder, replace=glancing.calibration(folder / "plain", blind))


def reads_of(monkeypatch):
    reads, read = [], Module.read

    def recording(module, sample, only=None):
        reads.append((module.trait, only is not None))
        return read(module, sample, only)

    monkeypatch.setattr(Module, "read", recording)
    return reads


@pytest.mark.parametrize(
    ("owners", "blind", "admitted", "expected"),
    [
        (("ada", "ada", "ada"), False, True, [FACE, GLANCE]),
        (("eve", "ada", "ada"), False, True, [FACE, GLANCE, VOICE]),
        ((None, "ada", "ada"), False, True, [GLANCE, VOICE]),
        (("ada", "ada", "ada"), True, True, [FACE, GLANCE, VOICE, PRINT]),
        (("ada", "eve", "ada"), False, False, [FACE, GLANCE, VOICE, PRINT]),
        (("eve", "ada", "bob"), False, False, [FACE, GLANCE, VOICE, PRINT]),
        (("eve", "eve", "eve"), False, False, [FACE, GLANCE, VOICE, PRINT]),
    ],
)
def test_only_a_match_stops_the_reading(tmp_path, monkeypatch, owners, blind, admitted, expected):
    with site_at(tmp_path, blind) as site:
        reads = reads_of(monkeypatch)
        assert site.identify(**vars(visitor(*owners))).granted == admitted
    assert reads == expected


def test_reading_ahead_reads_once_and_keeps_the_fault_of_a_poor_sample(tmp_path, monkeypatch):
    with site_at(tmp_path) as site, ThreadPoolExecutor(1) as helper:
        recognizer, reads = site.gate.warm(), reads_of(monkeypatch)
        image = toy.sample(Trait.FINGERPRINT, "ada", 9)
        good, poor = (Look(recognizer, Trait.FINGERPRINT, each) for each in (image, np.full_like(image, 238)))
        good.read_ahead(helper)
        poor.read_ahead(helper)
        assert helper.submit(len, reads).result() == 2
        assert (good.full().glance, poor.full(), str(poor.fault)) == (False, None, "no finger")
    assert len(reads) == 2


def test_a_pin_is_counted_once_however_many_stages_there_are(tmp_path):
    with site_at(tmp_path) as site:
        ada = msgspec.structs.replace(
            site.people.named("ada"), pin=make_pin("739154", 10001), rule=("fingerprint+pin",)
        )
        site.people.save([ada], "test")
        assert not visit(site, "ada", pin="739155").granted
        assert site.state.get(guesses_name(ada.id), Guesses).count == 1
        assert visit(site, "ada", pin="739154").granted


def test_scores_change_no_answer_and_a_damaged_recording_is_a_trait_not_shown(tmp_path, capsys):
    def files(*owners):
        shown = zip(Trait, owners, strict=True)
        return {t: toy.save(t, toy.sample(t, who, 9), tmp_path / t / who) for t, who in shown}

    (damaged := tmp_path / "damaged.wav").write_text("not a recording")
    rows = [files("ada", "ada", "ada"), files("eve", "bob", "bob"), files("eve", "bob", "bob") | {Trait.VOICE: damaged}]
    with site_at(tmp_path) as site:
        words = "identify", "--site", site.folder, "--attempts", write_attempts(tmp_path / "t.csv", rows), "--json"
    (_, plain, notices), (_, scored, _) = run(capsys, *words), run(capsys, *words, "--scores")
    plain, scored = ([json.loads(line) for line in each.splitlines()] for each in (plain, scored))
    assert [each.pop("scores")["ada"]["voice"] is None for each in scored] == [False, False, True]
    assert plain == scored
    assert [each["person"] for each in plain] == ["ada", "bob", None]
    assert notices.startswith(f"attempt 2: {damaged}: damaged")


def test_a_probe_skips_what_has_no_say_and_scores_as_a_full_reading(real_bundle):
    recognizer, (enrolled, image) = Recognizer(Bundle.open(real_bundle)), synthetic.samples(1, 2)
    parts = recognizer.calibration[Trait.FINGERPRINT].submodules
    parts["texture"] = msgspec.structs.replace(parts["texture"], weight=0.0)
    templates = [recognizer.enroll([recognizer.read(Trait.FINGERPRINT, enrolled)])]
    probe, full = (read(Trait.FINGERPRINT, image) for read in (recognizer.probe, recognizer.read))
    assert ("texture" in probe.features, "texture" in full.features) == (False, True)
    assert recognizer.compare(probe, templates) == recognizer.compare(full, templates)


@pytest.mark.parametrize(
    ("glance", "from_0_1_0", "power"), [(True, False, 1), (False, False, 1), (True, True, 2), (False, True, 1)]
)
def test_little_skin_needs_a_higher_score_for_the_same_evidence(real_bundle, glance, from_0_1_0, power):
    recognizer, (enrolled, probe) = Recognizer(Bundle.open(real_bundle)), synthetic.samples(1, 2)
    if from_0_1_0:
        now = recognizer.calibration[Trait.FINGERPRINT]
        recognizer.calibration[Trait.FINGERPRINT] = ModuleCalibration(now.submodules, now.impostors, now.glance)
    templates = [recognizer.enroll([recognizer.read(Trait.FINGERPRINT, enrolled)])]
    strip = (recognizer.glance if glance else recognizer.read)(Trait.FINGERPRINT, probe[80:200])
    scores, evidence = recognizer.compare(strip, templates)
    whole = recognizer.calibration[Trait.FINGERPRINT]
    as_if_whole = (whole.glance if glance else whole).evidence(scores, strip.quality)
    assert strip.quality[0] < AMPLE_AREA
    assert as_if_whole - evidence == pytest.approx(power * np.log10(AMPLE_AREA / strip.quality[0]))
