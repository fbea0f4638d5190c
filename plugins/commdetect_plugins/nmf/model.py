"""The deep symmetric model: its loss, and the block of each factor."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from commdetect import Context

from ..core.algebra import gain_bound, shifted, square
from .products import overlap, plus_product, times
from .solvers import Block, Solver, penalty


@dataclass
class Model:
    """``½ Σ λ (‖U₋ − U Mᵀ‖² + γ ‖U − M₁…M‖² + 2β Σ U^p)``, summed over the layers.

    U is a layer's factor, U₋ the one before it or the data, and M the paper's Vᵀ. Factors and
    mixings are all dense or all sparse, and are replaced, never changed in place.
    """

    data: Any
    factors: list[Any]
    mixings: list[Any]
    layer_weights: list[float]
    symmetry_weights: list[float]
    beta: float = 0.0
    p: float = 1.5
    transposed: Any = None
    """The transpose of the data, unless they are symmetric."""
    support: Any = None
    """If given, the first layer may be non-zero only where this is 1."""
    _products: dict[tuple[str, int], tuple[Any, Any, Any]] = field(default_factory=dict, init=False)

    def errors(self) -> Iterator[tuple[float, float, float]]:
        """Yield each layer's squared misfit, squared asymmetry and penalty."""
        for depth, factor in enumerate(self.factors):
            model = overlap(self._factor_gram(depth), self._mixing_gram(depth))
            misfit = square(self._target(depth)) - 2 * overlap(factor, self._pull(depth)) + model
            asymmetry = square(factor - self._path(depth)) if self.symmetry_weights[depth] else 0.0
            # Cancellation can push a near-exact fit just below zero.
            yield max(misfit, 0.0), asymmetry, penalty(factor, self.beta, self.p)

    def loss(self) -> float:
        terms = zip(self.layer_weights, self.symmetry_weights, self.errors(), strict=True)
        return sum(
            weight * (misfit / 2 + gamma * asymmetry / 2 + size)
            for weight, gamma, (misfit, asymmetry, size) in terms
        )

    def factor_block(self, depth: int) -> Block:
        """Return the loss over λ as a function of one U, up to a constant."""
        gamma = self.symmetry_weights[depth]
        gram, linear = shifted(self._mixing_gram(depth), gamma), self._pull(depth)
        if gamma:
            linear = linear + gamma * self._path(depth)
        if depth + 1 < len(self.factors):
            above = self.layer_weights[depth + 1] / self.layer_weights[depth]
            gram = shifted(gram, above)
            linear = plus_product(linear, self.factors[depth + 1], above * self.mixings[depth + 1])
        return self._confined(depth, Block(self.factors[depth], gram, linear, self.beta, self.p))

    def mixing_block(self, depth: int) -> Block:
        """Return an upper bound on the loss over λ as a function of one M, exact where M is now.

        M is in the symmetry term of every later layer. Replacing the curvature of those terms by
        a Lipschitz constant keeps the whole gradient, and leaves the rows of M independent.
        """
        factor, mixing, gamma = (
            self.factors[depth],
            self.mixings[depth],
            self.symmetry_weights[depth],
        )
        if depth:
            reach = gain_bound(self._path(depth - 1))
            linear = _cross(self.factors[depth - 1], factor)
            linear = linear + gamma * (reach * mixing + self._gap(depth, depth))
        else:
            reach = 1.0
            linear = times(self.data if self.transposed is None else self.transposed, factor)
            linear = linear + gamma * factor if gamma else linear

        curvature, after = gamma * reach, None
        for later in range(depth + 1, len(self.factors)):
            after = self.mixings[later] if after is None else after @ self.mixings[later]
            weight = self.layer_weights[later] / self.layer_weights[depth]
            weight *= self.symmetry_weights[later]
            bound = weight * reach * gain_bound(after)
            linear = plus_product(linear + bound * mixing, self._gap(depth, later), weight * after)
            curvature += bound
        gram = shifted(self._factor_gram(depth), curvature)
        return self._confined(depth, Block(mixing, gram, linear))

    def sweep(self, solve: Solver, context: Context) -> float:
        """Update M and then U of each layer, and return the loss."""
        for depth in range(len(self.factors)):
            self.mixings[depth] = solve(self.mixing_block(depth), context)
            self.factors[depth] = solve(self.factor_block(depth), context)
        return self.loss()

    def _confined(self, depth: int, block: Block) -> Block:
        # As the Gram matrix is non-negative, an entry without a linear term stays at zero.
        if depth or self.support is None:
            return block
        return replace(block, linear=block.linear * self.support)

    def _target(self, depth: int) -> Any:
        return self.factors[depth - 1] if depth else self.data

    def _gap(self, depth: int, later: int) -> Any:
        """Return a layer's asymmetry, carried back through the mixings before ``depth``."""
        gap = self.factors[later] - self._path(later)
        return _cross(self._path(depth - 1), gap) if depth else gap

    def _path(self, depth: int) -> Any:
        if not depth:
            return self.mixings[0]
        return self._product(("path", depth), times, self._path(depth - 1), self.mixings[depth])

    def _pull(self, depth: int) -> Any:
        return self._product(("pull", depth), times, self._target(depth), self.mixings[depth])

    def _factor_gram(self, depth: int) -> Any:
        return self._product(("factor", depth), _cross, self.factors[depth], self.factors[depth])

    def _mixing_gram(self, depth: int) -> Any:
        return self._product(("mixing", depth), _cross, self.mixings[depth], self.mixings[depth])

    def _product(self, key: tuple[str, int], multiply: Callable, left: Any, right: Any) -> Any:
        """Multiply, unless the operands are those of last time: the loss and the blocks share."""
        known = self._products.get(key)
        if known is None or known[0] is not left or known[1] is not right:
            known = self._products[key] = left, right, multiply(left, right)
        return known[2]


def _cross(left: Any, right: Any) -> Any:
    return times(left.T, right)
