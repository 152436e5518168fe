"""Array files: NumPy's .npz and .npy, and MATLAB's .mat. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError
from facepca.sources import limits

Array: TypeAlias = NDArray[Any]

ARRAY_SUFFIXES = (".npz", ".npy", ".mat")


class Stored(NamedTuple):
    """An array as its header describes it."""

    name: str
    size: int  # in bytes
    read: Callable[[], Any]


def arrays_at(path: Path) -> tuple[dict[str, Array], Path] | None:
    """The arrays of an array file, or of a folder that holds only .npy files; and the main file."""
    if path.is_dir():
        entries = [entry for entry in path.iterdir() if not entry.name.startswith(".")]
        if entries and all(entry.suffix == ".npy" for entry in entries):
            path = max(entries, key=lambda entry: entry.stat().st_size)
    if path.is_dir() or path.suffix.lower() not in ARRAY_SUFFIXES:
        return None
    # An .npy file holds one array, so its labels lie beside it, as faces_target.npy does.
    beside = path.parent.glob("*.npy") if path.suffix.lower() == ".npy" else ()
    kin = [p for p in beside if p.stem.startswith(f"{path.stem}_") and p.stat().st_size < 2**24]
    return read_arrays([path, *sorted(kin)]), path


def read_arrays(paths: list[Path]) -> dict[str, Array]:
    """The arrays in these files by name, once their headers have passed the limits."""
    from facepca.sources import matlab  # slow to import, and rarely needed

    arrays: dict[str, Array] = {}
    for path in paths:
        reader = {".npz": _npz, ".npy": _npy, ".mat": matlab.variables}[path.suffix.lower()]
        try:
            stored = list(reader(path))
            limits.check_array_size(sum(one.size for one in stored), path.name)
            for name, _, read in stored:
                arrays.update(matlab.plain_arrays(name, read()))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the readers raise many kinds on damaged data
            raise InputError(
                f"{path.name} is damaged or not a {path.suffix} file ({error})."
            ) from error
    return arrays


def is_colour(images: Iterable[Array]) -> bool:
    """Whether three planes are colours, which share their edges, and not three shots of a face."""
    edges = np.concatenate([np.diff(one.astype(float), axis=0).reshape(-1, 3) for one in images])
    products = edges.T @ edges
    return bool((products >= 0.9 * np.sqrt(np.outer(*[products.diagonal()] * 2))).all())


def _size(stream: IO[bytes], name: str) -> int:
    formats = np.lib.format
    old = formats.read_magic(stream) == (1, 0)
    header = formats.read_array_header_1_0 if old else formats.read_array_header_2_0
    shape, _, dtype = header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} is stored as pickled Python objects, which could run code. Save plain "
            "arrays, such as np.array(subjects, dtype=str)."
        )
    return math.prod(shape) * dtype.itemsize


def _npy(path: Path) -> Iterator[Stored]:
    with path.open("rb") as stream:
        yield Stored(path.stem, _size(stream, path.name), partial(np.load, path))


def _npz(path: Path) -> Iterator[Stored]:
    def read(name: str) -> Any:
        with np.load(path) as arrays:
            return arrays[name]

    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        for name in ("images", "subjects") if {"images", "subjects"} <= set(names) else names:
            with archive.open(f"{name}.npy") as stream:
                yield Stored(name, _size(stream, f"{name} in {path.name}"), partial(read, name))
