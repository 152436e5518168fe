"""Pictures of what the methods that do not compare pixels see in a face."""

import numpy as np
from skimage.feature import local_binary_pattern

from facepca.faces import FaceSet
from facepca.methods.gabor import gabor_features, to_working_size
from facepca.methods.recommended import versions
from facepca.methods.textures import TanTriggs
from facepca.report import pictures
from facepca.report.blocks import Block, figure


def fine_texture(faces: FaceSet) -> Block:
    """The first face, after Tan and Triggs's normalisation and as local binary patterns."""
    image, even = faces[0].images[0], TanTriggs().describe(faces[0].images)[0]
    patterns = local_binary_pattern(np.rint(image).astype(np.uint8), 8, 2)
    return figure(
        "One face, with its light evened out, and with each pixel's pattern as a grey level.",
        pictures.faces(
            [image, 127.5 + 127.5 * even / (np.abs(even).max() or 1), patterns],
            ["as it is", "Tan and Triggs", "patterns"],
        ),
    )


def versions_and_edges(faces: FaceSet) -> Block:
    """The altered versions that `recommended` makes of the first face, and its Gabor magnitudes."""
    altered = versions(to_working_size(faces[0].images))
    edges = gabor_features(altered[0])[0, 1]
    names = ["as it is"] + [f"version {n}" for n in range(1, len(altered))]
    angles = [f"{180 * n // len(edges)}°" for n in range(len(edges))]
    return figure(
        "The versions that it learns from, and one face's edges of one size, in each direction. "
        "Bright is strong.",
        pictures.faces([copy[0] for copy in altered], names, columns=6),
        pictures.faces(255 * edges / (edges.max() or 1), angles, columns=6),
    )
