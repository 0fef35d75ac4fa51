"""Plays a trial's people through the whole service, beside what `identify` answers for the same files."""

import sys

from trilatch import dataset, media
from trilatch.config.door import DoorSettings
from trilatch.config.root import Config
from trilatch.simulation.rig import Rig, Visitor
from trilatch.site.enrollment import EnrollmentRefusedError
from trilatch.site.site import Site
from trilatch.terminal.service import Terminal
from trilatch.traits import Trait


def enrolled_site(folder, bundle, people):
    site = Site.create(folder, bundle, Config(door=DoorSettings(unlock_seconds=0.1)))
    for person in people:
        try:
            site.enroll(person.name, person.files)
        except EnrollmentRefusedError as error:  # both must then take them for a stranger
            print(f"{person.name} is not enrolled: {error}", file=sys.stderr)
    return site


def visits(trial, members, takes):
    """Each member with all three traits and some with no face, and every stranger spread among them."""
    probes = {person.name: person.files for person in dataset.scan(trial / "probe")}
    strangers = sorted(probes.keys() - {path.name for path in (trial / "enroll").iterdir()})
    for take in takes:
        for number, member in enumerate(members):
            yield "genuine", {trait: probes[member][trait][take] for trait in Trait}
            if number % 3 == 0:
                yield (
                    "stranger",
                    {trait: probes[strangers[number // 3 % len(strangers)]][trait][take] for trait in Trait},
                )
            elif number % 3 == 1:
                yield "no face", {trait: probes[member][trait][take] for trait in (Trait.FINGERPRINT, Trait.VOICE)}


def replay(site, planned, paced=False):
    """Yields each visit's kind and files, and whom `identify` and the service admit."""
    with Rig(site.config, paced=paced) as rig, Terminal(site, rig.parts()) as terminal:
        for kind, files in planned:
            samples = {trait.value: media.load(trait, path) for trait, path in files.items()}
            expected, answer = site.identify(**samples).person, rig.play(terminal, Visitor(**samples))
            admitted = answer.person if answer and answer.kind == "granted" else None
            yield kind, files, expected and expected.name, admitted and admitted.name
