"""Worked solutions to the `exercises` notebook."""

import numpy as np


def to_matrix(images):
    return images.reshape(len(images), -1).T.astype(float)


def centre(Gamma):
    Psi = Gamma.mean(axis=1)
    return Psi, Gamma - Psi[:, None]


def small_eigenvectors(A):
    eigenvalues, V = np.linalg.eigh(A.T @ A / A.shape[1])
    return eigenvalues[::-1], V[:, ::-1]


def eigenfaces(A, eigenvalues, V):
    U = A @ V[:, eigenvalues > 1e-9 * eigenvalues[0]]
    return U / np.linalg.norm(U, axis=0)


def choose_k(eigenvalues, t):
    return int(np.argmax(np.cumsum(eigenvalues) / eigenvalues.sum() > t)) + 1


def project(Gamma, Psi, U):
    Omega = U.T @ (Gamma - Psi[:, None])
    return Omega, Psi[:, None] + U @ Omega


def mahalanobis(Z, Y, eigenvalues):
    return ((Z.T[:, None] - Y.T) ** 2 / eigenvalues).sum(axis=2)


def identify(distances, gallery_subjects):
    return gallery_subjects[distances.argmin(axis=0)]


def match_curve(distances, gallery_subjects, test_subjects):
    people = np.unique(gallery_subjects)
    nearest = np.array([distances[gallery_subjects == who].min(axis=0) for who in people])
    found = people[nearest.argsort(axis=0)] == test_subjects
    return found.mean(axis=1).cumsum()


def threshold(strangers, rate):
    return np.sort(strangers)[int(rate * len(strangers))]
