"""Solves a mixed model's equations, in which most unknowns belong to one person and meet no other person's.

Those are eliminated a small block at a time. Only the rest, the melodies' and the fixed effects, need a dense matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import cg

from scoring.notes import Floats

COLUMNS_AT_ONCE = 64
"""Keeps the working memory of `variances` to half a kilobyte a row."""
FULL = 0.15
"""A row with this share of its cells filled is quicker to multiply as a dense one."""
SPARSE = 0.2
"""The share of a matrix that may be filled, for it to be solved roughly."""
SOLVED = 1e-8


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

    With `rough`, its variances and its determinant may be approximate, and take far less time.

    >>> matrix = sparse.csr_array([[2.0, 0, 1], [0, 4, 1], [1, 1, 3]])
    >>> Equations(matrix, [BlockGroup(blocks=2, size=1)]).solve(np.array([3.0, 5, 5])).round(9).tolist()
    [1.0, 1.0, 1.0]
    """

    def __init__(self, matrix: sparse.csr_array, tiers: Sequence[BlockGroup], *, rough: bool = False) -> None:
        self._nested = nested = sum(tier.width for tier in tiers)
        self._nested_root, nested_log_determinant = _inverse_root(matrix[:nested, :nested], tiers)
        coupling = self._nested_root.T.tocsr() @ matrix[:nested, nested:]
        is_full = np.diff(coupling.indptr) > FULL * coupling.shape[1]
        self._full_rows, self._full = np.flatnonzero(is_full), coupling[is_full].toarray()
        self._thin = sparse.diags_array(1.0 * ~is_full, format="csr") @ coupling
        schur_complement = matrix[nested:, nested:] - self._thin.T.tocsr() @ self._thin
        self.is_rough = rough and not is_full.any() and schur_complement.nnz < SPARSE * coupling.shape[1] ** 2
        self._rest = _NearlyDiagonal(schur_complement) if self.is_rough else _Factorised(schur_complement, self._full)
        self.log_determinant = nested_log_determinant + self._rest.log_determinant

    def solve(self, right: Floats) -> Floats:
        """C⁻¹ times a vector, or times each column of a matrix."""
        nested = self._nested_root.T @ right[: self._nested]
        rest = self._rest.solve(right[self._nested :] - self._thin.T @ nested - self._full.T @ nested[self._full_rows])
        return np.concatenate([self._nested_root @ (nested - self._coupled(rest)), rest])

    def variances(self, rows: sparse.csr_array) -> Floats:
        """r C⁻¹ rᵀ for each row r: the error variance of that combination of the unknowns."""
        total = (rows[:, : self._nested] @ self._nested_root).power(2).sum(axis=1)
        if isinstance(self._rest, _NearlyDiagonal):
            beyond = rows[:, self._nested :] - rows[:, : self._nested] @ self._nested_root @ self._thin
            return np.asarray(total + beyond.power(2) @ self._rest.inverse_diagonal.diagonal())
        for start in range(0, len(self._rest.root), COLUMNS_AT_ONCE):
            columns = self._rest.root[:, start : start + COLUMNS_AT_ONCE]
            coupled = self._coupled(columns, start + COLUMNS_AT_ONCE)
            projected = rows @ np.vstack([-(self._nested_root @ coupled), columns])
            total += np.einsum("ij,ij->i", projected, projected)
        return np.asarray(total)

    def _coupled(self, rest: Floats, zero_from: int | None = None) -> Floats:
        """What values of the other unknowns do to the nested ones."""
        coupled: Floats = self._thin @ rest
        coupled[self._full_rows] = self._full[:, :zero_from] @ rest[:zero_from]
        return coupled


class _Factorised:
    """`matrix` − lessᵀ less, exactly, in the room of one dense matrix. Its inverse is root rootᵀ."""

    def __init__(self, matrix: sparse.csr_array, less: Floats) -> None:
        dense = matrix.toarray().T
        if len(less):
            dense = linalg.blas.dsyrk(-1.0, less.T, 1.0, dense, lower=True, overwrite_c=True)
        lower = linalg.cholesky(dense, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant = 2 * float(np.log(np.diag(lower)).sum())
        self.root: Floats = linalg.lapack.dtrtri(lower, lower=True, overwrite_c=True)[0].T

    def solve(self, right: Floats) -> Floats:
        return self.root @ (self.root.T @ right)


class _NearlyDiagonal:
    """Where each melody shares singers with few others, and few with each, the diagonal is most of the matrix.

    It solves by conjugate gradients, which is exact. Its variances are those of the diagonal alone.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._matrix, self.inverse_diagonal = matrix, sparse.diags_array(1 / matrix.diagonal(), format="csr")
        self.log_determinant = float(np.log(matrix.diagonal()).sum())

    def solve(self, right: Floats) -> Floats:
        columns = right.reshape(len(right), -1).T
        solved = [cg(self._matrix, column, rtol=SOLVED, M=self.inverse_diagonal)[0] for column in columns]
        return np.column_stack(solved).reshape(right.shape)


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
