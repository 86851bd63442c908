"""A table's numbers by role, whichever kind of file held them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.notes import Floats, Indices
from sungrecall.formats.tabular.columns import PITCH_ROLES

ONE_TAKE_A_FILE = "Put each take in a file of its own."


@dataclass(frozen=True, eq=False)
class Values:
    source: str
    columns: dict[str, Floats]
    """By role, with times in seconds and NaN for a missing value."""
    places: Indices
    """Each row's number in the file."""
    place_name: str = "line"

    def __len__(self) -> int:
        return len(self.places)

    @property
    def pitch_role(self) -> str:
        return next(role for role in PITCH_ROLES if role in self.columns)

    @property
    def pitch(self) -> Floats:
        return self.columns[self.pitch_role]

    @property
    def says_nothing_was_sung(self) -> bool:
        """R's pyin package writes one row of NA for a silent recording."""
        return len(self) == 1 and bool(np.isnan(list(self.columns.values())).all())

    def place(self, row: int) -> str:
        return f"{self.place_name} {self.places[row]}"

    def select(self, rows: Indices) -> Self:
        columns = {role: column[rows] for role, column in self.columns.items()}
        return type(self)(self.source, columns, self.places[rows], self.place_name)

    def refuse(self, wrong: NDArray[np.bool_], cause: str) -> None:
        """Raise for the first wrong row, if there is one."""
        if wrong.any():
            raise InputError(f"{self.source}, {self.place(int(wrong.argmax()))}: {cause}")
