"""opti3: melodic similarity as a weighted sum of the similarities of intervals, rhythm and harmony.

From Müllensiefen and Frieler (2004), as used for sung recall by Silas and Müllensiefen (2023). Each part has a file of
its own, and `similarity.py` computes them all from two note matrices.
"""

# The published weights, which the R package musicassessr uses too.
NGRUKKON_WEIGHT = 0.505
RHYTHFUZZ_WEIGHT = 0.417
HARMCORE_WEIGHT = 0.24
INTERCEPT = -0.146


def opti3(ngrukkon: float, rhythfuzz: float, harmcore: float) -> float:
    """Each part is from 0 to 1. Their sum can run from −0.146 to 1.016, so it is held between 0 and 1.

    The same rhythm and key, but no run of intervals in common, give 0.417 + 0.24 − 0.146:

    >>> round(opti3(ngrukkon=0, rhythfuzz=1, harmcore=1), 3)
    0.511
    """
    total = NGRUKKON_WEIGHT * ngrukkon + RHYTHFUZZ_WEIGHT * rhythfuzz + HARMCORE_WEIGHT * harmcore + INTERCEPT
    return min(1.0, max(0.0, total))
