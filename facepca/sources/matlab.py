"""MATLAB's files of any version, with their cells, structs and sparse matrices as plain arrays."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import matlab

from facepca.sources.arrays import Array, Stored, is_colour
from facepca.sources.extras import optional

_BYTES = {"single": 4, "uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2}


def variables(path: Path) -> Iterator[Stored]:
    def read(part: Any, name: str) -> Any:
        return matlab.loadmat(part, variable_names=[name])[name]

    if (version := matlab.matfile_version(str(path))[0]) == 2:
        yield from _hdf5(path)
        return
    with path.open("rb") as file:
        parts = [part for _, part in matlab.varmats_from_mat(file)] if version else [str(path)]
    for part in parts:
        with suppress(TypeError):  # SciPy cannot describe an object, such as a string or a table
            for name, shape, kind in matlab.whosmat(part):
                if kind not in ("object", "function", "opaque") and not name.startswith("__"):
                    size = math.prod(shape) * _BYTES.get(kind, 8)
                    yield Stored(name, size, partial(read, part, name))


def _hdf5(path: Path) -> Iterator[Stored]:
    """MATLAB 7.3, which stores each array transposed, text as codes and cells as references."""
    h5py = optional("h5py", "h5py", "matlab", f"{path.name}, a MATLAB 7.3 file,")

    def value(file: Any, entry: Any) -> Any:
        is_sparse = "MATLAB_sparse" in entry.attrs
        if "MATLAB_empty" in entry.attrs or (is_sparse and "data" not in entry):
            return np.empty(0)
        if is_sparse:
            shape = (entry.attrs["MATLAB_sparse"], len(entry["jc"]) - 1)
            return sparse.csc_array((entry["data"][:], entry["ir"][:], entry["jc"][:]), shape)
        array = np.asarray(entry).T
        if entry.attrs.get("MATLAB_class") == b"char":
            return np.array(["".join(map(chr, row)) for row in array])
        if array.dtype.kind == "O":
            return np.fromiter((value(file, file[cell]) for cell in array.T.flat), dtype=object)
        return array

    def read(name: str) -> Any:
        with h5py.File(path) as file:
            return value(file, file[name])

    with h5py.File(path) as file:
        found: list[Stored] = []

        def note(name: str, entry: Any) -> None:
            if rows := entry.attrs.get("MATLAB_sparse"):
                size = 8 * int(rows) * len(entry["jc"])
            elif isinstance(entry, h5py.Group) or "MATLAB_sparse" in entry.parent.attrs:
                return
            else:
                size = entry.nbytes
            if isinstance(entry, h5py.Dataset) and (entry.external or entry.is_virtual):
                raise ValueError(f"{name} is kept in some other file")
            found.append(Stored(name.replace("/", "."), size, partial(read, name)))

        file.visititems(note)  # it follows no link
    # What the references point at counts towards the size, but is no variable.
    yield from (one._replace(read=dict) if one.name.startswith("#") else one for one in found)


def plain_arrays(name: str, array: Any) -> Iterator[tuple[str, Array]]:
    """A struct's fields apart; a cell array's images as one stack, with the length of each cell."""
    if sparse.issparse(array):
        yield name, array.toarray()
    elif not isinstance(array, np.ndarray) or not array.size:
        return
    elif array.dtype.names:
        for field in array.dtype.names:
            yield from plain_arrays(f"{name}.{field}", array[field])
    elif array.dtype.kind != "O":
        yield name, np.char.rstrip(array) if array.dtype.kind == "U" else array  # MATLAB pads
    elif array.size == 1:
        yield from plain_arrays(name, array.flat[0])
    else:
        cells = array.ravel(order="F")  # MATLAB counts column by column
        colour = all(np.shape(cell)[2:] == (3,) for cell in cells) and is_colour(cells[:50])
        stacks = [_stack(cell, colour) for cell in cells]
        if len({stack.shape[1:] for stack in stacks}) > 1:
            yield f"{name}, cells that differ in size,", np.empty((array.size, 0))
            return
        yield name, np.concatenate(stacks)
        if len(lengths := np.array([len(stack) for stack in stacks])) < lengths.sum():
            yield f"{name}.lengths", lengths


def _stack(cell: Any, colour: bool) -> Array:
    """A cell's label, image or images, with the first axis counting them."""
    array = np.squeeze(next((one for _, one in plain_arrays("", cell)), np.empty(0)))
    if getattr(cell, "dtype", None) == np.dtype(object) and cell.size > 1:
        return array
    if array.ndim == 2 and max(array.shape) > 8 * min(array.shape):  # a face per row or column
        return array if len(array) < len(array.T) else array.T
    return np.moveaxis(array, -1, 0) if array.ndim > 2 and not colour else array[None]
