"""Solves a mixed model's equations, in which most unknowns belong to one person and meet no other person's.

Those are eliminated a small block at a time. Only the rest, the melodies' and the fixed effects, need a dense matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from scoring.notes import Floats

COLUMNS_AT_ONCE = 64
"""Keeps the working memory of `variances` to half a kilobyte a row."""


@dataclass(frozen=True)
class BlockGroup:
    """A run of unknowns in equal blocks, which don't meet each other once the earlier tiers are eliminated."""

    blocks: int
    size: int

    @property
    def width(self) -> int:
        return self.blocks * self.size


class Equations:
    """A positive definite matrix C, factorised. Its leading unknowns are `tiers`, and the others are arbitrary.

    >>> matrix = sparse.csr_array([[2.0, 0, 1], [0, 4, 1], [1, 1, 3]])
    >>> Equations(matrix, [BlockGroup(blocks=2, size=1)]).solve(np.array([3.0, 5, 5])).round(9).tolist()
    [1.0, 1.0, 1.0]
    """

    def __init__(self, matrix: sparse.csr_array, tiers: Sequence[BlockGroup]) -> None:
        self._nested = nested = sum(tier.width for tier in tiers)
        self._nested_root, nested_log_determinant = _inverse_root(matrix[:nested, :nested], tiers)
        self._coupling = (self._nested_root.T @ matrix[:nested, nested:]).tocsr()
        schur_complement = (matrix[nested:, nested:] - self._coupling.T @ self._coupling).toarray()
        lower = linalg.cholesky(schur_complement, lower=True, overwrite_a=True)
        self.log_determinant = nested_log_determinant + 2 * float(np.log(np.diag(lower)).sum())
        self._dense_root = linalg.lapack.dtrtri(lower, lower=True, overwrite_c=True)[0].T

    def solve(self, right: Floats) -> Floats:
        """C⁻¹ times a vector, or times each column of a matrix."""
        nested = self._nested_root.T @ right[: self._nested]
        dense = self._dense_root @ (self._dense_root.T @ (right[self._nested :] - self._coupling.T @ nested))
        return np.concatenate([self._nested_root @ (nested - self._coupling @ dense), dense])

    def variances(self, rows: sparse.csr_array) -> Floats:
        """r C⁻¹ rᵀ for each row r: the error variance of that combination of the unknowns."""
        total = (rows[:, : self._nested] @ self._nested_root).power(2).sum(axis=1)
        for start in range(0, len(self._dense_root), COLUMNS_AT_ONCE):
            dense = self._dense_root[:, start : start + COLUMNS_AT_ONCE]
            projected = rows @ np.vstack([-(self._nested_root @ (self._coupling @ dense)), dense])
            total += np.einsum("ij,ij->i", projected, projected)
        return np.asarray(total)


def _inverse_root(matrix: sparse.csr_array, tiers: Sequence[BlockGroup]) -> tuple[sparse.csr_array, float]:
    """A sparse N such that N Nᵀ is the matrix's inverse, by Gram-Schmidt on each tier, and the log determinant."""
    size = matrix.shape[0]
    root, log_determinant = sparse.csr_array((size, 0)), 0.0
    for tier in tiers:
        start, stop = root.shape[1], root.shape[1] + tier.width
        overlap = root.T @ matrix[:, start:stop]
        remainder = (matrix[start:stop, start:stop] - overlap.T @ overlap).tocoo()
        blocks = np.zeros((tier.blocks, tier.size, tier.size))
        blocks[remainder.row // tier.size, remainder.row % tier.size, remainder.col % tier.size] = remainder.data
        lower = np.linalg.cholesky(blocks)
        log_determinant += 2 * float(np.log(np.diagonal(lower, axis1=1, axis2=2)).sum())
        along_diagonal = np.arange(tier.blocks), np.arange(tier.blocks + 1)
        block_roots = sparse.bsr_array((np.linalg.inv(lower).transpose(0, 2, 1), *along_diagonal)).tocsr()
        orthogonal = sparse.eye_array(size, tier.width, k=-start, format="csr") - root @ overlap
        root = sparse.hstack([root, orthogonal @ block_roots], format="csr")
    return root, log_determinant
