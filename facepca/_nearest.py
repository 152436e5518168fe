"""The nearest gallery row in float32, at twice the speed, wherever rounding cannot change it."""

import numpy as np

from facepca._products import chunks
from facepca._types import Floats, Positions, Singles

_SCORES_AT_ONCE = 2**17  # so that they stay in the cache
_VALUES_AT_ONCE = 2**22  # of long test rows, so that their copy needs no fresh memory
_SINGLE = 2.0**-24  # the most by which float32 rounds


def surely_nearest(gallery: Floats, test: Floats, by_angle: bool) -> Positions:
    """Each test row's nearest gallery row; or −1, where the runner-up is too close to be sure.

    The nearest a to b has the largest a·b / ‖a‖; or, for any m, the largest (a − m)·b − ‖a‖²/2.
    """
    rows, squares = _prepared(gallery, by_angle)
    offsets = ((squares - squares.mean()) / 2).astype(np.float32)
    # A score's rounding is at most this much for each unit of a test row's length.
    growth = _SINGLE * (gallery.shape[1] + 4) * np.sqrt(np.vecdot(rows, rows).max())
    offset_error = 2 * _SINGLE * abs(offsets).max()
    tie = 1e-10 * squares.max() + 1e-30  # what `matching.first_nearest` may take for one

    found = np.empty(len(test), np.intp)
    at_once = min(_SCORES_AT_ONCE // len(rows) + 256, _VALUES_AT_ONCE // rows.shape[1] + 64)
    for run in chunks(len(test), at_once):
        probes = test[run].astype(np.float32, copy=False)
        scores = probes @ rows.T
        scores -= offsets
        best, lead = _best_and_its_lead(scores)
        error = growth * np.sqrt(np.vecdot(probes, probes)) + offset_error
        found[run] = np.where(lead > 2.1 * error + tie, best, -1)
    return found


def _prepared(gallery: Floats, by_angle: bool) -> tuple[Singles, Floats]:
    """The rows a / ‖a‖ or a − m, and the squared length that goes with each."""
    squares = np.einsum("ij,ij->i", gallery, gallery, dtype=float)
    rows = np.empty(gallery.shape, np.float32)
    if by_angle:
        lengths = np.sqrt(np.where(squares > 0, squares, 1))
        np.divide(gallery, lengths[:, None], out=rows)
        return rows, np.ones(len(gallery))
    np.subtract(gallery, gallery.mean(axis=0, dtype=float), out=rows)
    return rows, squares


def _best_and_its_lead(scores: Singles) -> tuple[Positions, Singles]:
    """Each row's highest column, and its lead over the next. The scores are overwritten."""
    each = np.arange(len(scores))
    best = scores.argmax(axis=1)
    highest = scores[each, best]
    scores[each, best] = -np.inf
    return best, highest - scores.max(axis=1)
