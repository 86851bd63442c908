import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from scoring.errors import InputError
from sungrecall.formats.recalls import read_recall

NOTES = np.array([[0.5, 1.0, 57], [1.25, 1.5, 69], [1.5, 2.75, 81], [3, 4, 57]])
HDF5_VERSION = pytest.param("7.3", marks=pytest.mark.needs("h5py"))
HDF5_HEADER = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"


def toolbox(notes):
    onset, duration, ones = notes[:, 0], notes[:, 1] - notes[:, 0], np.ones(len(notes))
    return np.column_stack([2 * onset, 2 * duration, ones, notes[:, 2], 80 * ones, onset, duration])


def save(path, variables, version="7"):
    if version != "7.3":
        savemat(path, variables, format="4" if version == "4" else "5", do_compression=version == "7")
        return path
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, matrix in variables.items():
            file.create_dataset(name, data=np.atleast_2d(matrix).T, compression="gzip")
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(HDF5_HEADER)
    return path


@pytest.fixture
def read(tmp_path):
    return lambda variables, **options: read_recall(save(tmp_path / "take.mat", variables), **options)


@pytest.mark.parametrize("version", ["4", "6", "7", HDF5_VERSION])
@pytest.mark.parametrize("matrix", [NOTES, toolbox(NOTES)], ids=["three", "seven"])
def test_the_note_matrix_of_a_workspace_is_read(tmp_path, version, matrix):
    workspace = {"fs": 44100.0, "limits": [[80.0, 600.0]], "x": matrix, "samples": np.zeros((100, 1))}
    np.testing.assert_allclose(read_recall(save(tmp_path / "take.mat", workspace, version)), NOTES)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(40, 79), min_size=1, max_size=8), st.sampled_from([0.25, 1]), st.booleans(), st.booleans())
def test_a_matrix_may_lie_on_its_side(tmp_path_factory, pitches, beat, seven_columns, on_its_side):
    notes = np.array([[beat * number, beat * (number + 1), pitch] for number, pitch in enumerate(pitches)])
    matrix = toolbox(notes) if seven_columns else notes
    path = save(tmp_path_factory.getbasetemp() / "any.mat", {"x": matrix.T if on_its_side else matrix})
    np.testing.assert_allclose(read_recall(path), notes)


def test_columns_and_track_choose(read):
    tony = np.column_stack([NOTES[:, 0], [220, 440, 880, 220], NOTES[:, 1] - NOTES[:, 0], np.ones(4)])
    np.testing.assert_allclose(read({"x": tony}, columns="tony"), NOTES)
    np.testing.assert_allclose(read({"a": NOTES[:2], "b": NOTES}, track="b"), NOTES)


def test_two_columns_are_a_pitch_track(read):
    assert read({"f0": [[0, np.nan], [0.01, 220], [0.02, 220], [0.03, 0]]}).hz.tolist() == [0, 220, 220, 0]


def test_an_empty_matrix_is_a_silent_take(read):
    assert read({"notes": np.empty((0, 0))}).shape == read({"notes": np.empty((0, 7))}).shape == (0, 3)


def test_a_matrix_saved_as_ascii_is_a_table(tmp_path):
    np.savetxt(tmp_path / "take.mat", NOTES)
    np.testing.assert_allclose(read_recall(tmp_path / "take.mat"), NOTES)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"a": NOTES, "b": NOTES}, r"several matrices.*'a' \(4x3 double\), 'b'"),
        ({"a": NOTES, "b": NOTES[:1]}, "several matrices"),
        ({"s": {"notes": NOTES}}, r"'s' \(1x1 struct\)\. Structs, cells and tables are not read"),
        ({"x": np.ones((5, 4))}, "no note matrix.*5x4"),
        ({"x": np.ones((5, 7)) / 2}, "not those of the MIDI Toolbox"),
        ({"x": NOTES * [1, 1, 4]}, "is not MIDI pitch.*--columns hz"),
        ({"x": NOTES * 1j}, "complex"),
        ({"x": NOTES * [1, np.nan, 1]}, "row 1: a value is missing"),
        ({"x": [[0, 220], [1, 440], [2, 220], [3, 440]]}, "1 s apart"),
    ],
)
def test_what_can_t_be_followed_is_named(read, variables, cause):
    with pytest.raises(InputError, match=rf"take\.mat.*{cause}"):
        read(variables)


@pytest.mark.parametrize("version", ["4", "6", "7", HDF5_VERSION])
def test_a_file_that_is_cut_short_is_refused(tmp_path, version):
    path = save(tmp_path / "take.mat", {"x": NOTES}, version)
    whole = path.read_bytes()
    for length in np.linspace(10, len(whole) - 1, 12, dtype=int):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"take\.mat"):
            read_recall(path)


def test_without_h5py_only_version_7_3_is_refused_and_not_as_damaged(read, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    np.testing.assert_allclose(read({"x": NOTES}), NOTES)
    (tmp_path / "new.mat").write_bytes(HDF5_HEADER)
    with pytest.raises(InputError, match=r"new\.mat is a MATLAB 7\.3 file.*save -v7.*pip install h5py"):
        read_recall(tmp_path / "new.mat")


def test_an_unknown_number_type_is_refused_before_scipy_sees_it(tmp_path):
    path = save(tmp_path / "take.mat", {"x": NOTES}, "6")
    content = bytearray(path.read_bytes())
    content[-NOTES.nbytes - 8] = 0
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_recall(path)


@pytest.mark.parametrize("version", ["7", HDF5_VERSION])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_unread(tmp_path, version):
    path = save(tmp_path / "take.mat", {"x": np.zeros((2_700_000, 3))}, version)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="unpacks to more than the limit of 64 MB"):
            read_recall(path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
