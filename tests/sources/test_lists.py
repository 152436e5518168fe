"""Cells, parts and lists as MATLAB and the large sets supply them, from real faces."""

import bz2

import h5py
import numpy as np
import pytest
from helpers import pgm, write
from scipy.io import savemat

from facepca import InputError, load_faces

ORL = load_faces(size="23x28")
FACES, WHO = ORL.images[:60], np.repeat(np.arange(1, 7), 10)


def check(path, images=FACES, who=WHO, **options):
    faces = load_faces(path, **options)
    np.testing.assert_array_equal(faces.images, images)
    assert faces.subjects.tolist() == list(map(str, who))
    return faces


def cells(items, shape):
    return np.fromiter(items, dtype=object).reshape(shape, order="F")


def test_cells_count_column_by_column(tmp_path):
    savemat(tmp_path / "a.mat", {"faces": cells(FACES, (10, 6)), "labels": WHO})
    check(tmp_path / "a.mat")


def test_version_7_3_with_cells_an_empty_text_and_an_empty_sparse_matrix(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        refs = [file.create_dataset(f"#refs#/{n}", data=f.T).ref for n, f in enumerate(FACES)]
        file.create_dataset("faces", data=np.reshape(refs, (6, 10)), dtype=h5py.ref_dtype)
        file["labels"], file["note"], file["none/jc"] = (
            WHO[None],
            np.zeros(2, "u8"),
            np.zeros(4, "u8"),
        )
        file["note"].attrs.update(MATLAB_empty=1, MATLAB_class=np.bytes_("char"))
        file["none"].attrs["MATLAB_sparse"] = 3
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    check(tmp_path / "a.mat")


def test_three_shots_are_no_colours_and_colours_no_shots(tmp_path):
    three = FACES.reshape(6, 10, 28, 23)[:, :3]
    stacks = np.moveaxis(three, 1, -1)
    for name, faces in {"a": cells(stacks, (1, 6)), "b": np.moveaxis(stacks, 0, -1)}.items():
        savemat(tmp_path / f"{name}.mat", {"faces": faces})
        check(
            tmp_path / f"{name}.mat", three.reshape(18, 28, 23), WHO.reshape(6, 10)[:, :3].ravel()
        )
    savemat(tmp_path / "c.mat", {"faces": cells(FACES[..., None].repeat(3, 3), (1, 60)), "y": WHO})
    check(tmp_path / "c.mat")


@pytest.mark.parametrize("structs", [False, True])
def test_training_and_test_arrays_are_one_set(tmp_path, structs):
    rows, train = FACES.reshape(60, -1), ORL.numbers[:60] <= 6
    parts = {"TrainSet": {"X": rows[train].T, "y": WHO[train]}}
    parts["TestSet"] = {"X": rows[~train].T, "y": WHO[~train]}
    flat = {f"{p[:-3].lower()}{k.upper()}": a for p in parts for k, a in parts[p].items()}
    savemat(tmp_path / "a.mat", parts if structs else flat)
    split = check(tmp_path / "a.mat").split()
    np.testing.assert_array_equal(split.test.images, FACES[~train])


def test_one_hot_labels(tmp_path):
    np.savez(tmp_path / "a.npz", x=FACES, y=np.eye(6)[WHO - 1])
    check(tmp_path / "a.npz")


@pytest.mark.parametrize("between", [" ", ",", "\t", "  "])
def test_a_list_of_identities_is_matched_by_file_name(tmp_path, between):
    write(tmp_path, {f"{n:06}.jpg": face for n, face in enumerate(FACES)})
    lines = [f"{n:06}.jpg{between}{WHO[n]}" for n in np.random.default_rng(0).permutation(60)]
    listed = write(tmp_path, {"identity.txt": "\n".join(lines)}) / "identity.txt"
    check(listed), check(tmp_path, labels=listed)
    listed.write_text("\n".join(lines[1:]))
    with pytest.raises(InputError, match=f"0 subjects for {lines[0][:10]}"):
        load_faces(tmp_path, labels=listed)


def test_compressed_images_are_to_be_decompressed(tmp_path):
    with pytest.raises(InputError, match="decompress"):
        load_faces(write(tmp_path, {"00001_930831_fa.ppm.bz2": bz2.compress(pgm(FACES[0]))}))
