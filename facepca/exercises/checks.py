"""Whether an answer is right and, if it is one of the classic wrong ones, which.

Each check takes a case, the student's answer and the package's. It returns, or raises `Mistake`.
A wrong answer is recognised by making it from the right one. No message gives code.
"""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from facepca._types import Floats
from facepca.exercises import packaged
from facepca.exercises.calling import Answer, Mistake
from facepca.exercises.cases import Case

_BYTES = (
    "Bytes (uint8) hold only 0 to 255, and start again at the other end: 10 − 20 gives 246. That "
    "makes the light patches in your difference. Use floats before any arithmetic."
)
_RISING = (
    "The smallest eigenvalue comes first, which is how some routines return them. The first "
    "eigenfaces must be those of the largest."
)


def _close(found: ArrayLike, right: ArrayLike, tolerance: float = 1e-4) -> bool:
    """Loose enough for single precision, and never true of NaN."""
    found, right = np.asarray(found), np.asarray(right)
    limit = tolerance * np.abs(right).max()
    return found.shape == right.shape and bool(np.all(np.abs(found - right) <= limit))


def _parallel(found: Floats, right: Floats) -> bool:
    """Whether each column lies along the right one, with either sign and any length."""
    if found.shape != right.shape:
        return False
    ours, theirs = (columns / np.linalg.norm(columns, axis=0) for columns in (found, right))
    return bool(np.all(np.abs((ours * theirs).sum(axis=0)) > 1 - 1e-5))


def _blame(otherwise: str, *suspects: tuple[Any, str, str]) -> NoReturn:
    """Raise the first (is it so, kind, text) that is so."""
    for applies, kind, text in suspects:
        if applies:
            raise Mistake(kind, text)
    raise Mistake("values", f"The values differ from the right ones. {otherwise}")


def to_matrix(case: Case, answer: Answer, right: Answer) -> None:
    (found,), (Gamma,) = answer, right
    if found.dtype.kind == "u" or found.dtype.itemsize == 1:
        raise Mistake("overflow", f"The matrix holds {found.dtype}, not floats. {_BYTES}")
    if not _close(found, Gamma):
        _blame(
            "Each column must hold one image, with its rows one after another.",
            (
                _close(found, Gamma.T.reshape(Gamma.shape)),
                "transposed",
                "The shape is right, but each column mixes pieces of several images. Reshaping "
                "fills the rows first; it does not turn rows into columns.",
            ),
            (
                _close(found, packaged.to_matrix(case.train.transpose(0, 2, 1))),
                "pixel_order",
                "Each image is read column by column. Read it row by row.",
            ),
            (_close(found, Gamma / 255), "scaled", "Keep the grey levels as they are, 0 to 255."),
        )


def centre(case: Case, answer: Answer, right: Answer) -> None:
    (Psi, A), (average, deviations) = answer, right
    if A.dtype.kind == "u" or (
        _close(Psi, average, 0.01) and A.min() >= 0 and _wraps(A, deviations)
    ):
        raise Mistake("overflow", f"No value of your A is negative. {_BYTES}")
    if not _close(Psi, average):
        _blame(
            "Each value of Ψ is the average of one pixel over all the faces.",
            (
                _close(Psi, average * A.shape[1]),
                "sum",
                "Your Ψ is the sum of the faces, not their average.",
            ),
            (
                np.array_equal(Psi, np.round(Psi)) and _close(Psi, average, 0.02),
                "rounded",
                "Your Ψ is cut to whole numbers. An average of grey levels needs floats.",
            ),
            (
                Psi.max() < 256 / A.shape[1] and _wraps(Psi, average, 256 / A.shape[1]),
                "overflow",
                "Your Ψ is nearly black: the faces were added as bytes (uint8), which start "
                "again from 0 after 255. Use floats before any arithmetic.",
            ),
        )
    if not _close(A, deviations):
        _blame(
            "Ψ is right. Each column of A must be one face minus Ψ.",
            (
                _close(A, case.Gamma),
                "mean_kept",
                "The average face is not subtracted: A still holds the faces themselves. The "
                "first eigenface would then be little more than the average.",
            ),
            (
                _close(A, -deviations),
                "sign",
                "Each face is subtracted from Ψ, not Ψ from the face.",
            ),
            (
                _close(A, case.Gamma - case.Gamma.mean(axis=0)),
                "transposed",
                "Each image has lost its own brightness, not the average face. A face is a "
                "column, so the average goes across the columns.",
            ),
        )


def _wraps(found: Floats, right: Floats, period: float = 256) -> bool:
    """Whether the two agree up to rounding and multiples of `period`."""
    return bool(np.all(np.abs((found - right + period / 2) % period - period / 2) <= 1))


def small_eigenvectors(case: Case, answer: Answer, right: Answer) -> None:
    (values, V), (eigenvalues, vectors) = answer, right
    m, rank = len(vectors), len(case.eigenvalues)
    if not rank <= len(values) <= m or V.shape[1] != len(values):
        raise Mistake(
            "shape",
            f"There are {len(values)} eigenvalues, and V has {V.shape[1]} columns. Both must be "
            f"M = {m}; or {rank}, if you leave out the eigenvalues that are zero.",
        )
    n, due = len(values), eigenvalues[: len(values)]

    def among(found: Floats, *factors: float) -> bool:
        return any(_close(found, due * factor) for factor in factors)

    factors = (1, m / (m - 1))
    if not among(values, *factors):
        _blame(
            "They must be the eigenvalues of L, as the formula defines it.",
            (among(values[::-1], *factors, m), "rising", _RISING),
            (
                among(np.sort(values)[::-1], *factors, m) and np.any(np.diff(values[:rank]) > 0),
                "unsorted",
                "The eigenvalues are in no order. Put the largest first, and V in the same order.",
            ),
            (
                among(values, m),
                "factor",
                "The eigenvalues are M times too large. A variance is a mean of squares, so the "
                "factor 1/M belongs in L.",
            ),
            (
                among(values**2, m, m / (m - 1) ** 2, 1 / m, *factors),
                "singular_values",
                "These come from singular values, which are square roots of the eigenvalues.",
            ),
        )
    if not _parallel(V[:, :rank], vectors[:, :rank]):
        _blame(
            "The eigenvalues are right. Column k of V must be the eigenvector of eigenvalue k.",
            (
                _parallel(V[:, ::-1][:, :rank], vectors[:, :rank]),
                "rising",
                "The eigenvalues fall, but the columns of V are still in rising order. Each "
                "eigenvector must move with its eigenvalue.",
            ),
            (
                n == m and _parallel(V[::-1, ::-1][:, :rank], vectors[:, :rank]),
                "transposed",
                "The rows of V are reversed, not its columns. An eigenvector is a column.",
            ),
            (
                n == m and _parallel(V.T[:, :rank], vectors[:, :rank]),
                "transposed",
                "Your eigenvectors are the rows of V. They must be its columns.",
            ),
        )


def eigenfaces(case: Case, answer: Answer, right: Answer) -> None:
    (found,), (U,) = answer, right
    rank, kept = U.shape[1], found.shape[1]
    if not np.isfinite(found).all() or (kept > rank and _parallel(found[:, :rank], U)):
        raise Mistake(
            "zero_eigenvalue",
            f"Of these {len(case.train)} eigenvalues only {rank} are not zero, and you return "
            f"{kept} columns. For a zero eigenvalue, A v is zero too. To give it length 1 is to "
            "divide by zero: the result is NaN, or rounding errors made large. Later, the "
            "distance would divide by that eigenvalue again. Leave out every eigenvalue that is "
            "zero up to rounding; a repeated image adds one more.",
        )
    if not _parallel(found, U):
        _blame(
            "Column k of U must point along A times column k of V.",
            (_parallel(found[:, ::-1][:, :rank], U), "rising", _RISING),
            (
                kept < rank and _parallel(found, U[:, :kept]),
                "shape",
                f"You return {kept} eigenfaces, but {rank} eigenvalues are not zero.",
            ),
            (
                _parallel((found * np.linalg.norm(case.A, axis=1)[:, None])[:, :rank], U),
                "transposed",
                "Each row has length 1. An eigenface is a column.",
            ),
        )
    if not _close(lengths := np.linalg.norm(found, axis=0), np.ones(rank)):
        raise Mistake(
            "length",
            "The directions are right, but the eigenfaces do not have length 1: the first has "
            f"{lengths[0]:.4g} and the last {lengths[-1]:.4g}. The pictures are stretched, so they "
            "look the same; but every coefficient would be too large or too small.",
        )


def choose_k(case: Case, answer: Answer, right: Answer) -> None:
    (found,), (k,), shares = answer, right, np.cumsum(case.spectrum) / case.spectrum.sum()
    if found != k:
        facts = (
            f"For t = {case.t} you return {found:g}. The first {k - 1} hold "
            f"{np.append(0, shares)[k - 1]:.3f} of the variance and the first {k} hold "
            f"{shares[k - 1]:.3f}, so K is {k}."
        )
        _blame(
            facts,
            (
                found == k - 1 and case.exact,
                "not_above",
                f"The share must be above t; equal is not enough. {facts}",
            ),
            (
                found == k - 1,
                "off_by_one",
                f"Positions in an array start from 0, but K is a count. {facts}",
            ),
        )


def project(case: Case, answer: Answer, right: Answer) -> None:
    (found, faces), (Omega, rebuilt) = answer, right
    Psi, U = case.Psi[:, None], case.U
    if not _close(found, Omega):
        _blame(
            "A coefficient is the inner product of an eigenface with a face's difference from Ψ.",
            (
                _close(found, Omega + U.T @ Psi),
                "mean_kept",
                "The average face is not subtracted before the projection. The eigenfaces "
                "describe differences from it, not faces.",
            ),
            (
                _close(found, Omega - Omega.mean(axis=1, keepdims=True)),
                "test_mean",
                "You subtract the average of these new images. It must be Ψ, the average of the "
                "training images. Otherwise a face's coefficients depend on which other faces "
                "are tested with it, and one face alone would become all zeros.",
            ),
            (
                _close(found, U.T @ ((np.floor(case.new) - np.floor(Psi)) % 256), 0.05),
                "overflow",
                "The difference from Ψ was taken in bytes (uint8), where 10 − 20 gives 246. Use "
                "floats before any arithmetic.",
            ),
        )
    if not _close(faces, rebuilt):
        _blame(
            "The coefficients are right. Weight each eigenface by its coefficient, and add Ψ.",
            (
                _close(faces, rebuilt - Psi),
                "mean_lost",
                "The coefficients are right, but the average face is not added back. You have "
                "rebuilt only each face's difference from it.",
            ),
            (
                _close(faces, rebuilt - Psi + case.new.mean(axis=1, keepdims=True)),
                "test_mean",
                "You add back the average of these new images. It must be the training set's, Ψ.",
            ),
        )


def mahalanobis(case: Case, answer: Answer, right: Answer) -> None:
    (found,) = answer

    def weighted(power: float) -> bool:
        """Whether each squared difference was divided by this power of λ. A root is as good."""
        squares = packaged.mahalanobis(*case.coefficients, case.eigenvalues**power)
        return _close(found, squares) or _close(found, np.sqrt(squares))

    if not weighted(1):
        _blame(
            "Entry (i, j) must compare column i of Z with column j of Y.",
            (
                weighted(0),
                "euclidean",
                "This is the Euclidean distance: the eigenvalues are not used, so the first "
                "eigenfaces decide alone.",
            ),
            (
                weighted(2) or weighted(0.5) or weighted(-1),
                "weights",
                "The eigenvalues enter with the wrong power. λ is a variance, so a squared "
                "difference is divided by λ itself.",
            ),
            (
                not np.isfinite(found).all(),
                "zero_eigenvalue",
                "Some distances are infinite or NaN, as after a division by zero. The "
                "eigenvalues that you are given are all above zero.",
            ),
        )


def identify(case: Case, answer: Answer, right: Answer) -> None:
    (found,), (names,), distances, subjects = answer, right, case.tied, case.gallery.subjects
    if not np.array_equal(found.astype(str), names):
        first = int(np.argmax(found.astype(str) != names))
        facts = (
            f"For test image {first} you return {found[first]}; the right name is {names[first]}."
        )
        _blame(
            facts,
            (
                found.dtype.kind in "iu",
                "positions",
                f"These are positions in the gallery. Return the subjects at them. {facts}",
            ),
            (
                np.array_equal(found, packaged.identify(-distances, subjects)),
                "farthest",
                f"You pick the largest distance. The best match has the least. {facts}",
            ),
            (
                np.array_equal(found, packaged.identify(distances[::-1], subjects[::-1])),
                "tie",
                f"Two gallery images are equally near here. A tie goes to the first. {facts}",
            ),
        )


def match_curve(case: Case, answer: Answer, right: Answer) -> None:
    (found,), (curve,), n = answer, right, len(case.test)
    if not _close(found, curve):
        # The place of the first right image among all the gallery's images, not its subjects.
        ordered = case.gallery.subjects[case.confusing.argsort(axis=0)]
        by_image = np.maximum.accumulate(ordered == case.test.subjects).mean(axis=1)
        _blame(
            f"It must have one value for each of the {len(curve)} subjects, and end at 1.",
            (
                len(found) >= len(curve) and _close(found, by_image[: len(found)]),
                "images_listed",
                "Your list holds gallery images, so one wrong subject can take several places. "
                "List each subject once, at the distance of their nearest image.",
            ),
            (
                _close(found, np.diff(curve, prepend=0)),
                "not_cumulative",
                "You count the test images whose subject is exactly in place r. The curve counts "
                "those in place r or better.",
            ),
            (
                _close(found, curve * n) or _close(found, curve * 100),
                "scaled",
                "The course is right. Return fractions from 0 to 1, not counts or per cent.",
            ),
            (
                _close(found, np.append(0, curve[:-1])) or _close(found, np.append(curve[1:], 1)),
                "off_by_one",
                "The curve is moved by one place. Its first value is for a list of one name, "
                "and so equals the accuracy.",
            ),
        )


def threshold(case: Case, answer: Answer, right: Answer) -> None:
    accepted, allowed = (int(np.sum(case.strangers < T)) for (T,) in (answer, right))
    if accepted != allowed or not np.isfinite(answer[0]):
        n = len(case.strangers)
        facts = (
            f"Your threshold accepts {accepted} of these {n} strangers. A rate of {case.rate} "
            f"allows {allowed}."
        )
        _blame(
            facts,
            (
                abs(n - accepted - allowed) <= 1,
                "wrong_end",
                f"A small distance is a good match, so the threshold lies at the low end. {facts}",
            ),
            (accepted > allowed, "too_high", f"{facts} The count must be rounded down."),
            (
                accepted < allowed,
                "too_low",
                f"{facts} A lower threshold than needed rejects known people for nothing. A "
                "distance that equals the threshold is not accepted.",
            ),
        )
