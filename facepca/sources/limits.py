"""What is too large to load. Each limit is checked from headers, before anything is decoded."""

from facepca.base import InputError, setting

MAX_IMAGE_PIXELS = 100_000_000
MAX_FACE_PIXELS = 1_000_000
MAX_FILES = 200_000
MAX_SET_BYTES = 4 * 2**30
MAX_FILE_BYTES = 256 * 2**20


def check_file_count(files: int, source: str) -> None:
    if files > MAX_FILES:
        raise InputError(
            f"{source} holds more than {MAX_FILES:,} files, which is the limit. "
            "Point at a part of it."
        )


def check_file_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} expands to {size / 2**20:,.0f} MiB; the limit for one file is "
            f"{MAX_FILE_BYTES // 2**20} MiB. Shrink it or take it out."
        )


def check_image_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise too_many_pixels(f"it is {width}x{height}")


def too_many_pixels(found: str) -> InputError:
    return InputError(
        f"{found}, above the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels an image; shrink it"
    )


def check_face_size(width: int, height: int, what: str) -> None:
    if width * height > MAX_FACE_PIXELS:
        raise InputError(
            f"{what} is {width}x{height}, above one megapixel: a photograph, not a cut face. "
            f"Use {setting('crop', True)} to cut out each face, or a small size such as "
            f"{setting('size', '92x112')}."
        )


def check_set_size(images: int, bytes_each: int) -> None:
    if images * bytes_each > MAX_SET_BYTES:
        raise InputError(
            f"{images:,} faces of this size take {images * bytes_each / 2**30:.1f} GiB; the limit "
            f"is {MAX_SET_BYTES // 2**30} GiB of pixels. Choose a smaller size, such as "
            f"{setting('size', '92x112')}, or fewer images with include."
        )


def check_array_size(size: int, name: str) -> None:
    if size > MAX_SET_BYTES:
        raise InputError(
            f"{name} expands to {size / 2**30:.1f} GiB; the limit is {MAX_SET_BYTES // 2**30} GiB "
            "of pixels. Save a part of it, or its pixels as bytes."
        )


def out_of_memory(what: str) -> InputError:
    return InputError(
        f"There is not enough memory for {what}. Choose a smaller size, such as "
        f"{setting('size', '46x56')}, or fewer images with include."
    )
