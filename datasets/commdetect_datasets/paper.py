"""The synthetic benchmark of the DSSNMF paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from commdetect import Dataset, OptionError, Sample

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Paper(Dataset):
    """Two halves, each of two overlapping groups, with noise on every weight."""

    name = "dssnmf-paper"
    credit = (
        "Hierarchical Object Part Learning Using Deep Lp Smooth Symmetric Non-Negative Matrix "
        "Factorization, Symmetry 16(3), 312, 2024"
    )

    n: int = Field(default=100, ge=6)
    """The number of nodes."""
    shared: int = Field(default=10, ge=0)
    """The number of nodes that the two groups of a half have in common."""
    noise: float = Field(default=0.1, ge=0)
    """The norm of the noise, relative to that of the clean matrix."""
    seed: int = Field(default=0, ge=0)
    """The random seed of the noise."""

    def matrices(self) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """Return the noisy n × n matrix X, the true U₁ (n × 4) and the true U₂ (n × 2).

        >>> Paper(n=6, shared=1).matrices()[1][:3].tolist()
        [[1.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
        """
        import numpy as np

        from commdetect import require_memory

        own, spare = divmod(self.n - 2 * self.shared, 4)
        if own < 1 or spare:
            raise OptionError(
                f"n={self.n} and shared={self.shared} do not give four equal groups. Choose them "
                "so that n - 2 * shared is a positive multiple of 4, as with n=50 and shared=5."
            )
        require_memory(32 * self.n**2, f"{self.name} with n={self.n:,}", "Pass a smaller n.")
        half = np.repeat([[1, 0], [0.5, 0.5], [0, 1]], [own, self.shared, own], axis=0)
        fine = np.kron(np.eye(2), half)
        coarse = np.repeat(np.eye(2), self.n // 2, axis=0)

        clean = fine @ fine.T
        noise = np.triu(np.random.default_rng(self.seed).standard_normal(clean.shape))
        noise += np.triu(noise, 1).T
        noise *= self.noise * np.linalg.norm(clean) / np.linalg.norm(noise)
        return np.maximum(clean + noise, 0), fine, coarse

    def load(self) -> Sample:
        matrix, *factors = self.matrices()
        fine, coarse = ([set(column.nonzero()[0].tolist()) for column in f.T] for f in factors)
        return Sample(matrix, fine, [coarse])
