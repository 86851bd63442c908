"""How other programs, and people, write that a value is missing."""

import re
from collections.abc import Collection

SPREADSHEET_ERRORS = {"#NULL!", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NV", "#N/D", "#N/B"}
"""SPSS writes the first for any missing value. The last three are #N/A in other languages."""
NO_LABEL = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "NaT", ".", *SPREADSHEET_ERRORS}
"""`none` and `null` may well be the names of conditions."""
NO_NUMBER = {"none", "-", "–", *(mark.lower() for mark in NO_LABEL)}

LONG_CODE = re.compile(r"-?(?:9{2,}(?:\.9+)?|9+[78]|8{2,}|7{2,}|6{3,})")
SHORT_CODES = {9, -1, -7, -8, -9}
FEWEST_BESIDE_A_SHORT_CODE = 4
"""Different values. Beside fewer, as in a contrast of -1, 0 and 1, it is a level."""


def suspected_code(values: Collection[float], *, short_too: bool) -> float | None:
    """A number such as -99 that lies far from the rest, or outside them, and whole, and often, when they have decimals.

    >>> suspected_code([0.2, 0.7, -99], short_too=False), suspected_code([55, 80, 99], short_too=False)
    (-99, None)
    """
    distinct = set(values)
    codes = {each for each in distinct if LONG_CODE.fullmatch(f"{each:.12g}") or (short_too and each in SHORT_CODES)}
    if not codes or not (rest := distinct - codes):
        return None
    low, high = min(rest), max(rest)
    have_decimals = sum(each % 1 != 0 for each in rest) > len(rest) / 2
    for code in sorted(codes, key=abs, reverse=True):
        beyond = max(low - code, code - high)
        if beyond <= 0 or (code in SHORT_CODES and len(rest) < FEWEST_BESIDE_A_SHORT_CODE):
            continue
        if beyond >= high - low or code < 0 <= low or (have_decimals and sum(each == code for each in values) > 1):
            return code
    return None
