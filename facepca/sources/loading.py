"""`load_faces`: a source's images, and then whom each one shows."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError, whole
from facepca.faces import FaceSet, check_spellings, natural_key, positions, subject_names
from facepca.sources import naming
from facepca.sources.images import listed
from facepca.sources.labels import AUTO, given_labels, subjects_by_name
from facepca.sources.listing import Listing
from facepca.sources.numbering import number_images
from facepca.sources.schemes import Fields
from facepca.sources.stacking import stack


def load_faces(
    source: str | os.PathLike[str] | None = None,
    *,
    include: str | Sequence[str] | None = None,
    pattern: str | None = None,
    size: str | Sequence[int] | None = None,
    crop: bool | str = False,
    shape: str | Sequence[int] | None = None,
    labels: int | str | os.PathLike[str] | None = None,
    min_images: int | None = None,
) -> FaceSet:
    """Load labelled faces; with no source, the 400 ORL faces.

    Parameters
    ----------
    source : path, optional
        A folder, a .zip or .tar.gz, a CSV manifest, or an .npz, .npy or .mat file.
    include : str or list of str, optional
        A glob on names, such as "*_2.pgm". Other files are left out.
    pattern : str, optional
        A regular expression on names, with the group `subject`. Other named groups are labels.
    size : str or (int, int), optional
        Resample to this width and height, such as "92x112".
    crop : bool, "auto" or str
        Find the face in each photograph and cut it out; "auto" does so if they are photographs.
        Or cut one fixed box from all, given as "left,top,width,height".
    shape : str or (int, int), optional
        The width and height of an array file's images, where it does not show them.
    labels : int or path, optional
        The number of consecutive images per subject, or a file with a label for each image.
    min_images : int, optional
        Keep only the subjects who have so many files. The others' are not even read.

    Returns
    -------
    FaceSet
        Grey images of shape (n, height, width) on 0-255, sorted by subject and number.

    Examples
    --------
    >>> facepca.load_faces(include="s[1-3]/*", size="46x56")
    FaceSet('ORL': 30 images of 3 subjects, 46x56)
    """
    with listed(source, include, shape, AUTO if labels is None else labels) as listing:
        named = name_images(listing, pattern, labels)
        kinds = {kind: None for own in named.fields.values() for kind in own if kind != "number"}
        for kind in (k for k in kinds if k != "split" and k not in listing.origin.private):
            check_spellings(kind, ((own.get(kind), name) for name, own in named.fields.items()))
        if min_images is not None:
            named = _with_enough(named, whole("min_images", min_images))
        numbers, numbering = number_images(named.fields, named.numbered)
        listing.skipped.extend(named.skipped)
        subjects = [str(named.fields[name]["subject"]) for name in numbers]
        loaded = stack(listing, list(numbers), subjects, size, crop)
    names = loaded.names.tolist()
    naming.confirm(named, loaded.images, {name: place for place, name in enumerate(names)})

    def column(kind: str) -> NDArray[Any]:
        return np.array([named.fields[name].get(kind) or None for name in names], dtype=object)

    return FaceSet(
        loaded.images,
        subjects=column("subject").astype(str),
        numbers=np.array([numbers[name] for name in names]),
        names=loaded.names,
        views=column("view"),
        conditions={kind: column(kind) for kind in kinds if kind not in ("subject", "view")},
        origin=replace(loaded.origin, scheme=named.title, numbering=numbering),
    )


def _with_enough(named: naming.Naming, least: int) -> naming.Naming:
    sizes = Counter(found["subject"] for found in named.fields.values())
    kept = {name: found for name, found in named.fields.items() if sizes[found["subject"]] >= least}
    if not kept:
        raise InputError(f"min_images is {least}, and no subject has over {max(sizes.values())}.")
    few = [(n, f"its subject has under {least} images") for n in named.fields if n not in kept]
    return named._replace(fields=kept, skipped=named.skipped + few)


def name_images(listing: Listing, pattern: str | None, labels: Any) -> naming.Naming:
    """Whom each file shows, as far as that is known without its pixels."""
    names = [file.name for file in listing.files]
    if pattern is not None and (listing.fields or labels is not None):
        raise InputError(f"The subjects of {listing.origin.name} are stated, so leave out pattern.")
    if listing.fields:
        stated = {name: listing.fields[name] for name in names}
        return naming.Naming(listing.scheme, stated, [], "number" in stated[names[0]])
    if labels is None:
        return naming.interpret(names, pattern, listing.folder.rpartition("/")[2])
    if listed_subjects := subjects_by_name(labels, names):
        return naming.Naming("the labels given, by file name", listed_subjects, [])
    subjects = subject_names(given_labels(labels, len(names), listing.origin.name))
    ordered = zip(sorted(names, key=natural_key), subjects, positions(subjects), strict=True)
    fields = {name: Fields(subject=who, number=str(n)) for name, who, n in ordered}
    return naming.Naming("the labels given, in the natural order of the names", fields, [], True)
