"""Methods that have learnt once, against spoilt test images and against real conditions."""

from dataclasses import replace

import numpy as np

from facepca.methods.lineup import Lineup
from facepca.protocols.splits import Split, generator
from facepca.studies.disturbances import DISTURBANCES, conditions, disturb
from facepca.studies.rivals import Contestants, Standings, checked, pooled

CLEAN, TOGETHER = "clean", "together"


class StressTest:
    """The methods on one split, with at most `most` of its test images, drawn at random.

    Attributes
    ----------
    images : The test images that are spoilt.
    clean : The standings on them as they are.
    curves : For each kind that `spoil` has been given, the standings by amount.
    """

    def __init__(self, lineup: Lineup, split: Split, seed: int = 0, most: int = 400) -> None:
        self.lineup, self.split, self.seed = lineup, split, seed
        enrolled = np.flatnonzero(np.isin(split.test.subjects, split.gallery.subjects))
        self.testable = len(enrolled)
        drawn = np.sort(generator(seed).permutation(enrolled)[:most])
        self.images = split.test[drawn] if len(drawn) else split.test  # matching will refuse it
        self._contestants = Contestants(lineup, split.train, split.gallery, seed)
        self.clean = checked(self._contestants.test({CLEAN: self.images}), CLEAN)
        self.curves: dict[str, Standings] = {}

    def spoil(self, kind: str) -> Standings:
        """The standings at each amount of one of `DISTURBANCES`."""
        amounts = filter(None, DISTURBANCES[kind].amounts)
        found = self._contestants.test(
            {x: disturb(self.images, kind, x, self.seed) for x in amounts}
        )
        self.curves[kind] = replace(found, results={0: self.clean.results[CLEAN], **found.results})
        return self.curves[kind]

    def moderate(self) -> Standings:
        """Clean; at the second strongest amount of each kind so far; and on all of those."""
        results = {}
        for kind, curve in self.curves.items():
            amount = DISTURBANCES[kind].amounts[-2]
            results[f"{kind} {DISTURBANCES[kind].style.format(amount)}"] = curve.results[amount]
        return replace(
            self.clean, results=self.clean.results | results | {TOGETHER: pooled(results.values())}
        )

    def real_conditions(self) -> dict[str, Standings]:
        """For each kind of label: learn from its plainest value, and test on each of the others."""
        found = {}
        for learnt_from, known, tests in conditions(self.split.used):
            standings = Contestants(self.lineup, known, known, self.seed).test(tests)
            if len(tests) > 1:
                standings.results[TOGETHER] = pooled(standings.results.values())
            found[learnt_from] = standings
        return found
