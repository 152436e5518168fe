"""The tuned kernels against their plain forms."""

import numpy as np
import pytest
from helpers import noise
from scipy.ndimage import map_coordinates

from facepca import _spectrum as spectrum
from facepca._images import sampler
from facepca._products import Deviations, average, recentre, submatrix


@pytest.mark.parametrize("shape", [(30, 5000), (4500, 30)])
@pytest.mark.parametrize("kind", ["bytes", "black and white", "rescaled", "scaled pixels"])
def test_each_product_equals_its_formula(shape, kind):
    rows = noise(*shape)
    rows = {
        "black and white": (rows > 127) * np.uint8(255),
        "rescaled": rows * np.float32(0.61),
    }.get(kind, rows)
    scale = rows.std(axis=0) if kind == "scaled pixels" else None
    phi = (rows - rows.mean(axis=0, dtype=float)) / (1 if scale is None else scale)
    deviations, rng = Deviations(rows, average(rows), scale), np.random.default_rng(0)
    weights, basis = rng.normal(size=(4, shape[0])), rng.normal(size=(4, shape[1]))
    wide = shape[0] < shape[1]
    for found, expected in [
        (deviations.face_products(), phi @ phi.T)
        if wide
        else (deviations.pixel_products(), phi.T @ phi),
        (deviations.combine(weights), weights @ phi),
        (deviations.project(basis), phi @ basis.T),
        (deviations.squared_lengths(), (phi**2).sum(axis=1)),
    ]:
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-13 * abs(expected).max())


@pytest.mark.parametrize(
    "values",
    [
        1 / np.arange(1, 601),
        np.repeat(1 / np.arange(1, 101), 6),
        np.r_[3.0, 2, 1, np.zeros(597)],
        np.zeros(600),
    ],
    ids=["falling", "repeated", "low rank", "zero"],
)
@pytest.mark.parametrize("large", [550, 4000])
def test_the_top_eigenpairs_are_exact(values, large, monkeypatch):
    monkeypatch.setattr(spectrum, "_LARGE", large)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(600, 600)))[0]
    matrix = (turn * values) @ turn.T
    found, vectors = spectrum.largest_eigenpairs(matrix.copy(), 20)
    np.testing.assert_allclose(found, values[:20], atol=1e-13)
    np.testing.assert_allclose(vectors @ matrix, found[:, None] * vectors, atol=1e-13)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(20), atol=1e-11)


def test_a_gram_matrix_of_several_blocks(monkeypatch):
    monkeypatch.setattr("facepca._products._BLOCK", 4)
    monkeypatch.setattr("facepca._products._STRIP", 6)
    rows = noise(21, 19)
    phi, deviations = rows - rows.mean(axis=0), Deviations(rows, average(rows))
    np.testing.assert_allclose(deviations.face_products(), phi @ phi.T, atol=1e-7)
    np.testing.assert_allclose(deviations.pixel_products(), phi.T @ phi, atol=1e-7)


def test_a_submatrix_about_its_own_average():
    rows, rng = noise(200, 9).astype(float), np.random.default_rng(0)
    chosen = rng.permutation(200)[:150]
    block, phi = submatrix(rows @ rows.T, chosen, chosen), rows[chosen] - rows[chosen].mean(axis=0)
    np.testing.assert_allclose(recentre(block), rows[chosen] @ rows[chosen].mean(axis=0))
    np.testing.assert_allclose(block, phi @ phi.T, atol=1e-7)


@pytest.mark.parametrize("few", [500, 2])
def test_a_large_matrix_gives_any_of_its_eigenvectors(monkeypatch, few):
    monkeypatch.setattr(spectrum, "_LARGE", 10)
    monkeypatch.setattr(spectrum, "_SMALL", few)
    rows = noise(60, 80).astype(float)
    values, vectors = np.linalg.eigh(matrix := rows @ rows.T)
    found, on_request = spectrum.largest_eigenpairs(matrix.copy(), None)
    np.testing.assert_allclose(found, values[::-1], rtol=1e-10)
    for places in (slice(7), [0, 1, 30, 58, 59]):
        overlaps = on_request[places] @ vectors[:, ::-1][:, places]
        np.testing.assert_allclose(abs(overlaps), np.eye(len(overlaps)), atol=1e-9)


@pytest.mark.parametrize("shape", [(9, 7), (1, 5)])
def test_the_sampler_interpolates_as_scipy_does(shape):
    images = noise(3, *shape).astype(np.float32)
    sources = np.random.default_rng(0).uniform(-3, 12, (2, 4, 6))
    sources[:, 0] = sources[:, 0].round()
    expected = [map_coordinates(one, sources, order=1, mode="nearest") for one in images]
    np.testing.assert_allclose(sampler(shape, sources)(images), expected, atol=1e-4)
