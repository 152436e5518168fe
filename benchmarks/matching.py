"""Fit, project and match with K = 50 on split (a), against scikit-learn and OpenCV."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import facepca
from benchmarks.synthetic import copies_of_orl
from benchmarks.timing import interleaved, judge
from facepca.studies import Split

K = 50


def ours(split: Split) -> Any:
    model = facepca.Eigenfaces(K).fit(split.train.images)
    return facepca.identify(model, split.gallery, split.test).nearest


def scikit_learn(solver: str, train: Any, gallery: Any, test: Any) -> Any:
    pca = PCA(K, whiten=True, svd_solver=solver, random_state=0).fit(train)
    neighbours = NearestNeighbors(n_neighbors=1).fit(pca.transform(gallery))
    return neighbours.kneighbors(pca.transform(test), return_distance=False)[:, 0]


def opencv(train: Any, gallery: Any, test: Any) -> Any:
    """Its recognizer knows no separate gallery and no whitening, so those are done for it."""
    model = cv2.face.EigenFaceRecognizer_create(K)
    model.train(list(train), np.arange(len(train)))
    basis = model.getEigenVectors() / np.sqrt(model.getEigenValues().T)
    known, probes = ((rows - model.getMean()) @ basis for rows in (gallery, test))
    return np.argmin((known**2).sum(axis=1)[:, None] - 2 * known @ probes.T, axis=0)


def bare_products(split: Split) -> Callable[[], Any]:
    """The three products that no exact method avoids, on arrays that are ready for them."""
    train = split.train.images.reshape(len(split.train), -1).astype(np.float64)
    others = np.concatenate([split.gallery.images, split.test.images])
    others, singles = others.reshape(len(others), -1).astype(np.float64), train.astype(np.float32)
    return lambda: (singles @ singles.T, others @ (train[:K, : len(train)] @ train).T)


def main() -> None:
    for images, rounds, target in [(400, 15, 10), (4000, 3, 2)]:
        split = copies_of_orl(images).split(train="3-6", gallery="7-10", test="1-2")
        # The peers get their float64 rows for free; facepca starts from the stored bytes.
        rows = [part.images.reshape(len(part), -1).astype(np.float64) for part in split]
        peers = {s: partial(scikit_learn, s, *rows) for s in ("full", "arpack", "randomized")}
        if images == 400:
            peers["OpenCV"] = partial(opencv, *rows)
        rivals = {"facepca": partial(ours, split), **peers, "products": bare_products(split)}
        seconds, answers = interleaved(rivals, rounds, rest=0.2)
        if images == 400:
            # Once only: it decomposes the 10,304 × 10,304 covariance, whatever the set's size.
            slow = {"covariance_eigh": partial(scikit_learn, "covariance_eigh", *rows)}
            for table, more in zip((seconds, answers), interleaved(slow, 1), strict=True):
                table.update(more)
        products = seconds.pop("products")
        print(f"{images:,} images")
        for name, taken in seconds.items():
            same = int(np.sum(answers[name] == answers["facepca"]))
            print(
                f"  {name:<16}{taken * 1000:>10.1f} ms {taken / seconds['facepca']:>8.1f}×"
                f"   same nearest image for {same} of {len(split.test)}"
            )
            assert same == len(split.test) or name == "randomized", f"{name} disagrees"
        print(f"  The bare matrix products take {products / seconds['facepca']:.0%} of our time.")
        fastest = min(taken for name, taken in seconds.items() if name != "facepca")
        judge("  Times as fast as the fastest peer", fastest / seconds["facepca"], least=target)
