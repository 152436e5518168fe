"""Sample pictures, grey on 0-255, that come installed with scikit-image and matplotlib."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import data

from facepca.photos.reading import Photo


def portraits() -> dict[str, NDArray[np.uint8]]:
    """Two public-domain photographs with one face each."""
    import matplotlib  # only for the file; loading faces must not import it

    with Image.open(Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")) as hopper:
        return {
            "Grace Hopper": np.asarray(hopper.convert("L")),
            "Eileen Collins": np.asarray(Image.fromarray(data.astronaut()).convert("L")),
        }


def photographs() -> list[Photo]:
    """The same, as `read_photos` would give them."""
    return [Photo(*item) for item in portraits().items()]


def foliage() -> NDArray[np.uint8]:
    """A picture of grass."""
    return data.grass()


def scenes() -> list[NDArray[np.uint8]]:
    """Pictures with no human face, for a detector to learn from."""
    readers: Any = (data.grass, data.brick, data.coffee, data.rocket, data.page, data.chelsea)
    return [np.asarray(Image.fromarray(read()).convert("L")) for read in readers]


def faces_and_others() -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """scikit-image's `lfw_subset`: 200 patches of 25×25, and which hundred are faces."""
    patches = data.lfw_subset() * 255
    return patches, np.arange(len(patches)) < 100
