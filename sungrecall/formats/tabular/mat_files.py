"""Getting one matrix out of a MATLAB file, without letting it unpack to more than a table may hold."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np

from scoring.errors import InputError
from scoring.notes import Floats
from sungrecall.formats.limits import MAX_TABLE_BYTES, MB, check_file

# The layout of versions 5 to 7, by MathWorks' "MAT-File Format".
HEADER_BYTES, TAG_BYTES = 128, 8
ARRAY, COMPRESSED = 14, 15
NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
NUMERIC_CLASS_CODES = range(6, 16)
COMPLEX_FLAG = 0x800
HDF5_HEADER_ENDINGS = (b"\x00\x02IM", b"\x02\x00MI")  # version 7.3, in either byte order

NUMERIC_CLASSES = {"double", "single", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}
MOST_NUMBERS = MAX_TABLE_BYTES // 8
UNPACKING_STEP = 4096
"""Packed bytes. zlib makes at most about a thousand times as many of them."""


@dataclass(frozen=True)
class Variable:
    name: str
    shape: tuple[int, ...]
    matlab_class: str

    @property
    def is_matrix(self) -> bool:
        return self.matlab_class in NUMERIC_CLASSES and len(self.shape) == 2

    def describe(self) -> str:
        size = "x".join(map(str, self.shape))
        return f"{self.name[:40]!r} ({f'{size} {self.matlab_class}'.strip()})"


def list_variables(path: Path) -> list[Variable]:
    check_file(path, MAX_TABLE_BYTES)
    with _reading(path):
        if _is_hdf5(path):
            _require_h5py(path)
            return _hdf5_variables(path)
        from scipy.io import whosmat

        _check_elements(path.read_bytes(), path)
        return [Variable(*found) for found in whosmat(path, appendmat=False) if not found[0].startswith("__")]


def load_matrix(path: Path, variable: Variable) -> Floats:
    if math.prod(variable.shape) > MOST_NUMBERS:
        raise _too_large(path)
    with _reading(path):
        if _is_hdf5(path):
            matrix = _hdf5_matrix(path, variable)
        else:
            from scipy.io import loadmat

            matrix = loadmat(path, appendmat=False, variable_names=[variable.name])[variable.name]
        if matrix.dtype.kind not in "fiu":
            raise InputError(f"{path}: {variable.describe()} holds complex numbers.")
        return np.array(matrix, dtype=float).reshape(variable.shape)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception:  # scipy and h5py raise many kinds of error on a bad file
        raise InputError(f"{path} is not a MATLAB file, or is cut short or damaged.") from None


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} unpacks to more than the limit of {MAX_TABLE_BYTES // MB} MB. Save only the notes.")


def _check_elements(content: bytes, path: Path) -> None:
    """What scipy leaves unchecked in a file of version 5 to 7."""
    byte_order = {b"IM": "<", b"MI": ">"}.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    if byte_order is None:
        return  # version 4, which has no header and no compression
    body = content[HEADER_BYTES:]
    _check_unpacked_size((data for kind, data in _elements(body, byte_order) if kind == COMPRESSED), path)
    for kind, data in _elements(body, byte_order):
        if kind == ARRAY:
            _check_number_types(data, byte_order)


def _elements(content: bytes, byte_order: str) -> Iterator[tuple[int, bytes]]:
    """Each element's type and data."""
    position = 0
    while position < len(content):
        kind, size = struct.unpack_from(f"{byte_order}II", content, position)
        if kind > 0xFFFF:  # a small element: its type, size and data share the tag
            yield kind & 0xFFFF, content[position + TAG_BYTES // 2 : position + TAG_BYTES]
            position += TAG_BYTES
            continue
        start = position + TAG_BYTES
        if start + size > len(content):
            raise EOFError
        yield kind, content[start : start + size]
        padding = 0 if kind == COMPRESSED else -size % TAG_BYTES
        position = start + size + padding


def _check_number_types(array: bytes, byte_order: str) -> None:
    """scipy crashes the interpreter on an unknown number type. Unlike a compressed array, this one has no checksum."""
    (_, flag_bytes), *parts = islice(_elements(array, byte_order), 5)  # flags, shape, name, real, imaginary
    (flags,) = struct.unpack_from(f"{byte_order}I", flag_bytes)
    if flags & 0xFF in NUMERIC_CLASS_CODES:
        types = [kind for kind, _ in parts[2:]]
        if len(types) != (2 if flags & COMPLEX_FLAG else 1) or not NUMBER_TYPES.issuperset(types):
            raise ValueError("a damaged matrix")


def _check_unpacked_size(streams: Iterator[bytes], path: Path) -> None:
    """The sizes that a file declares can't be trusted, so this unpacks it piece by piece and counts."""
    total = 0
    for stream in streams:
        unpacker = zlib.decompressobj()
        for start in range(0, len(stream), UNPACKING_STEP):
            total += len(unpacker.decompress(stream[start : start + UNPACKING_STEP]))
            if total > MAX_TABLE_BYTES:
                raise _too_large(path)
            if unpacker.eof:
                break


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(HEADER_BYTES).endswith(HDF5_HEADER_ENDINGS)


def _require_h5py(path: Path) -> None:
    """Without this, a failed import would be blamed on the file."""
    if find_spec("h5py") is None:
        raise InputError(
            f"{path} is a MATLAB 7.3 file, which needs h5py, and that is not installed here. Save it again in MATLAB "
            "with `save -v7`, or run `pip install h5py`. If that fails, install sungrecall on Python 3.11 to 3.14."
        )


def _hdf5_variables(path: Path) -> list[Variable]:
    import h5py

    variables = []
    with h5py.File(path, "r") as file:
        for name in file:
            if name.startswith("#") or not isinstance(file.get(name, getlink=True), h5py.HardLink):
                continue  # MATLAB's own bookkeeping, or a link to another file
            item = file[name]
            shape = item.shape[::-1] if isinstance(item, h5py.Dataset) else ()  # MATLAB stores columns first
            if item.attrs.get("MATLAB_empty"):
                shape = (0, 0)
            variables.append(Variable(name, shape, np.bytes_(item.attrs.get("MATLAB_class", b"unknown")).decode()))
    return variables


def _hdf5_matrix(path: Path, variable: Variable) -> np.ndarray:
    import h5py

    if 0 in variable.shape:
        return np.empty(variable.shape)
    with h5py.File(path, "r") as file:
        dataset = file[variable.name]
        if dataset.external or dataset.is_virtual or dataset.dtype.itemsize > 16:
            raise ValueError("MATLAB writes no such matrix")
        if dataset.chunks and math.prod(dataset.chunks) > MOST_NUMBERS:
            raise _too_large(path)
        if dataset.compression == "gzip":
            corners = [tuple(part.start for part in chunk) for chunk in dataset.iter_chunks()]
            chunks = (dataset.id.read_direct_chunk(corner) for corner in corners)
            _check_unpacked_size((packed for skipped_filters, packed in chunks if not skipped_filters), path)
        return np.asarray(dataset).T
