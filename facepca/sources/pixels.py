"""One file's bytes as an upright grey image on 0-255, whatever its extension claims."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facepca import pgm
from facepca._images import grey_images
from facepca.base import InputError
from facepca.sources import limits
from facepca.sources.listing import File

# Named, since Pillow would otherwise also hand EPS files to Ghostscript.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")

_EXTENSION = re.compile(r"\.(?:p[bgpn]m|png|jpe?g|jpe|jfif|gif|bmp|tiff?|webp)$", re.IGNORECASE)
_OTHER_PICTURE = re.compile(
    r"\.(?:hei[cf]|avif|jp2|jxl|eps|psd|dng|cr[23]|nef|arw)$", re.IGNORECASE
)
_SET_ASIDE = re.compile(r"(?:\.(?:bad|bak|old|orig|tmp|part)|~)$", re.IGNORECASE)
_MAGIC = re.compile(
    rb"P[1-6](?:\s+[\d#]|#)|\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II\*\0|MM\0\*|RIFF.{4}WEBP",
    re.DOTALL,
)
_HEAD_BYTES = 2**16


class Probe(NamedTuple):
    """What a file's header says."""

    width: int
    height: int
    deep: bool  # whether its grey levels may need float32
    data: bytes | None  # the whole file, where reading the header happened to read it all
    header: pgm.Header | None = None


def why_skip(file: File) -> str | None:
    """Why a file is not taken for an image, or None if it is."""
    if _EXTENSION.search(file.name):
        return None
    if _SET_ASIDE.search(file.name):
        return "its name marks it as bad or as a backup"
    with _blame(file):
        if _MAGIC.match(file.read(32)):
            return None
    if _OTHER_PICTURE.search(file.name):
        return "a picture format that facepca does not read; save it as JPEG or PNG"
    return "not an image"


def probe(file: File) -> Probe:
    """The upright size, from the header alone."""
    limits.check_file_size(file.size, file.name)
    with _blame(file):
        head = file.read(_HEAD_BYTES)
        data = head if len(head) < _HEAD_BYTES else None
        if head[:2] in (b"P2", b"P5"):
            header = pgm.read_header(head)
            limits.check_image_size(header.width, header.height)
            return Probe(header.width, header.height, 255 % header.maxval != 0, data, header)
        if not _MAGIC.match(head):
            raise InputError(pgm.why_not_an_image(head))
        with file.open() if data is None else io.BytesIO(data) as stream, _opened(stream) as image:
            width, height = image.size
            # Pillow turns a TIFF itself. A PNG's EXIF may follow its pixels, where `getexif`
            # would decode them; `read_image` callers check the final size again.
            exif = Image.Image.getexif(image)
            if image.format != "TIFF" and exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
                width, height = height, width
            return Probe(width, height, image.mode[0] in "IF", data)


def read_image(file: File, known: Probe | None = None) -> NDArray[Any]:
    """The image as (height, width) on 0-255: uint8 where that loses nothing, else float32."""
    known = known or probe(file)
    with _blame(file):
        data = file.read() if known.data is None else known.data
        if known.header:
            return pgm.read_pgm(data, known.header)
        with _opened(io.BytesIO(data)) as image:
            return _grey(image)


def _grey(image: Image.Image) -> NDArray[Any]:
    # A phone's JPEG may carry a depth map as a second frame; elsewhere frames are more faces.
    if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
        raise InputError("it holds several frames; save each face as a file of its own")
    tags, portable = getattr(image, "tag_v2", {}), image.format == "PPM"
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16") or (image.mode == "I" and portable):
        white = 2 ** tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
        values = np.asarray(image)
        inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
        return pgm.to_grey_levels(white - values if inverted else values, white)
    if image.mode in ("I", "F"):
        return grey_images(np.asarray(image)[None])[0]
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    coloured = image.convert("RGBA")
    # What lies under a wholly transparent pixel is invisible, so it must not count.
    return np.asarray(coloured.convert("L")) * (np.asarray(coloured.getchannel("A")) > 0)


@contextmanager
def _opened(stream: IO[bytes]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(stream, formats=FORMATS) as image:
            limits.check_image_size(*image.size)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise limits.too_many_pixels("it is huge") from error
    except UnidentifiedImageError as error:
        raise InputError("the image's header is damaged") from error
    except Exception as error:  # Pillow's decoders raise many kinds on damaged data
        raise InputError(f"the image is damaged ({error})") from error


@contextmanager
def _blame(file: File) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}: {str(error).rstrip('.')}.") from error
