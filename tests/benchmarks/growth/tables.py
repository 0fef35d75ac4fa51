"""The results, as Markdown. Tallies are by size, in a list with one for each condition."""

from collections import Counter

import numpy as np

from tests.benchmarks.growth.attempts import INTRUDERS
from tests.benchmarks.growth.bounds import refusals, risk, spread
from tests.benchmarks.growth.sites import SCANT, THOROUGH
from trilatch.traits import Trait
from trilatch_training.error_rates import per_cent
from trilatch_training.trials import CONDITIONS


def table(heads, rows):
    print("", *("| " + " | ".join(map(str, row)) + " |" for row in [heads, ["---"] * len(heads), *rows]), sep="\n")


def people(subjects, real):
    def row(trait):
        sets = Counter(donor.source for donor in real[trait])
        offered = sum(trait in each.person.files for each in subjects)
        return trait, offered, len(real[trait]), ", ".join(f"{name} {count}" for name, count in sets.most_common())

    table(["Trait", "Held out", "Could enroll", "From"], map(row, Trait))


def galleries(sites):
    def row(size):
        real = [[sum(bool(member[trait].source) for member in site.members) for site in sites[size]] for trait in Trait]
        crowd = min(np.prod([*map(len, site.strangers.values())]) for site in sites[size])
        return f"{size:,}", len(sites[size]), *(f"{min(each)} to {max(each)}" for each in real), f"{crowd:,}"

    table(["Enrolled", "Sites", *(f"Real: {trait}" for trait in Trait), "Fewest strangers at a site"], map(row, sites))


def members(tallies):
    def cell(visits):
        return f"{sum(refused for _, refused in visits)} of {len(visits)}: {per_cent(refusals(visits))}"

    rows = [
        (enrollment, f"{size:,}", *(cell(each.visits[enrollment]) for each in both))
        for enrollment in (THOROUGH, SCANT)
        for size, both in tallies.items()
    ]
    table(["Samples enrolled", "Enrolled", *(f"Refused, {condition}" for condition in CONDITIONS)], rows)


def intruders(tallies, frontiers):
    rng, rows, sizes = np.random.default_rng(0), {name: [] for name in INTRUDERS}, []
    for size, both in tallies.items():
        frontier, risks = frontiers[size], {name: [] for name in INTRUDERS}
        for tally in both:
            every, same_set = (
                {trait: spread(tally.pairs[trait], frontier.never, rng, only) for trait in Trait}
                for only in (False, True)
            )
            views = [(every, "shares"), (same_set, "shares"), (every, "with_unseen")]
            for name, intruder in INTRUDERS.items():
                (expected, bound), (_, alike), (_, unseen) = (
                    risk(frontier, {trait: getattr(each, field) for trait, each in spreads.items()}, intruder, size)
                    for spreads, field in views
                )
                risks[name].append((expected, bound, alike, unseen))
        sizes.append((f"{size:,}", *(f"{every[t].people_pairs:,} ({same_set[t].people_pairs:,})" for t in Trait)))
        for name, found in risks.items():
            figures = (
                " / ".join(f"{float(f'{1e4 * each:.2g}'):g}" for each in column) for column in zip(*found, strict=True)
            )
            let_in = " / ".join(f"{tally.let_in[name]:,}" for tally in both)
            rows[name].append((name, f"{size:,}", f"{both[0].played[name]:,}", let_in, *figures))
    heads = ["Intruder", "Enrolled", "Attempts", "Let in", "Expected", "Bound", "Within a set", "With an unseen match"]
    print(f"\nRates are in 10,000, {' / '.join(CONDITIONS)}.")
    table(heads, [row for each in rows.values() for row in each])
    table(["Enrolled", *(f"Pairs of people: {trait} (within a set)" for trait in Trait)], sizes)
