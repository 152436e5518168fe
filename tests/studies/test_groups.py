"""Error rates among some test images: their counts, and how often their intervals hold."""

import numpy as np
import pytest
from helpers import distinct_people
from scipy.special import ndtr

from facepca import studies
from facepca.matching import Matches

FACES = distinct_people(30, 4, shape=(2, 2))
GALLERY, TEST = FACES[FACES.numbers == 1], FACES[FACES.numbers > 1]
WHO = np.repeat(np.arange(30), 3)


def test_the_counts_leave_out_other_groups_and_intruders():
    distances = np.random.default_rng(0).random((25, 90))
    matches = Matches.from_distances(GALLERY[:25], TEST, distances)
    accepts, rejects = studies.error_rates(matches, WHO % 2 == 0, 0.3)
    claims = [
        (s == WHO[t], d) for (s, t), d in np.ndenumerate(distances) if WHO[t] in range(0, 25, 2)
    ]
    assert accepts[:2] == (sum(d <= 0.3 for true, d in claims if not true), 39 * 24)
    assert rejects[:2] == (sum(d > 0.3 for true, d in claims if true), 39)
    assert studies.error_rates(matches, WHO == 0, 0.3)[0].interval == (0, 1)
    for threshold, rate in ((-1, 0), (2, 1)):
        low, high = studies.error_rates(matches, WHO < 9, threshold)[0].interval
        assert rate in (low, high) and 0 < high - low < 0.1


@pytest.mark.parametrize("members", [5, 15, 30])
@pytest.mark.parametrize("threshold", [-2.33, -1.28])
def test_the_interval_holds_though_people_and_pairs_recur(members, threshold):
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        person, pair = rng.normal(size=(30, 1)), np.triu(rng.normal(size=(30, 30)))
        shared = 0.15**0.5 * (person + person.T) + 0.4**0.5 * (pair + pair.T)
        distances = shared[:, WHO] + 0.3**0.5 * rng.normal(size=(30, 90))  # standard normal
        matches = Matches.from_distances(GALLERY, TEST, distances)
        low, high = studies.error_rates(matches, members > WHO, threshold)[0].interval
        held.append(low <= ndtr(threshold) <= high)
    assert np.mean(held) >= 0.93
