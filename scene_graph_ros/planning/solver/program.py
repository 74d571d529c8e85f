"""Linear programs whose demands may be missed at a price, so that a failure can be explained."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from scene_graph_ros.geometry.arrays import Parameters

Reason = tuple[object, ...]
_CONSTANT = -1
_FAR = 30.0  # metres; a choice that was not taken may be missed by this much
_SEARCH = {'node_limit': 60, 'mip_rel_gap': 0.5}  # counted, not timed, so that a seed repeats


class Linear(dict[int, float]):
    """A weighted sum of variables, and a constant."""

    def __add__(self, other: 'Linear | float') -> 'Linear':
        total = Linear(self)
        for key, weight in other.items() if isinstance(other, Linear) else [(_CONSTANT, other)]:
            total[key] = total.get(key, 0.0) + weight
        return total

    def __mul__(self, factor: float) -> 'Linear':
        return Linear({key: weight * factor for key, weight in self.items()})

    def __sub__(self, other: 'Linear | float') -> 'Linear':
        return self + other * -1.0

    def at(self, values: Parameters) -> float:
        return float(sum(weight * values[key] for key, weight in self.items()))


class SoftConstraint(NamedTuple):
    """One of the `choices` should be at least 0, or exactly 0 if `exact`."""

    choices: Sequence[Linear]
    price: float  # of each unit that it is missed by
    reason: Reason = ()
    exact: bool = False

    def missed(self, values: Parameters) -> bool:
        best = max(choice.at(values) for choice in self.choices)
        return (abs(best) if self.exact else -best) > 1e-5


class Program:
    """Variables with bounds."""

    def __init__(self) -> None:
        self._bounds: list[tuple[float, float]] = []

    def variable(self, low: float = -np.inf, high: float = np.inf) -> Linear:
        self._bounds.append((low, high))
        return Linear({len(self._bounds) - 1: 1.0})

    def solve(self, constraints: Iterable[SoftConstraint]) -> Parameters | None:
        """The cheapest values found, followed by a 1 for the constants."""
        bounds, costs = list(self._bounds), [0.0] * len(self._bounds)
        rows: list[tuple[Linear, float]] = []
        whole: list[int] = []

        def extra(price: float, most: float = np.inf) -> Linear:
            bounds.append((0, most))
            costs.append(price)
            return Linear({len(costs) - 1: 1.0})

        for choices, price, _, exact in constraints:
            short = extra(price)
            if len(choices) == 1:
                row = choices[0] + short
                rows.append((row - extra(price), 0) if exact else (row, np.inf))
                continue
            skipped = Linear()
            for choice in choices:
                skipped += (skip := extra(0, 1))
                whole.append(len(costs) - 1)
                rows.append((choice + short + skip * _FAR, np.inf))
            rows.append((skipped - (len(choices) - 1), 0))
        cells = [
            (w, i, key) for i, (row, _) in enumerate(rows) for key, w in row.items() if key >= 0
        ]
        weights, *places = zip(*cells, strict=True)
        matrix = sparse.csc_array((weights, np.array(places, np.int32)), (len(rows), len(costs)))
        low = -np.array([row.get(_CONSTANT, 0.0) for row, _ in rows])
        result = optimize.milp(
            costs,
            integrality=np.isin(np.arange(len(costs)), whole),
            bounds=optimize.Bounds(*np.transpose(bounds)),
            constraints=optimize.LinearConstraint(matrix, low, low + [most for _, most in rows]),
            options=dict(_SEARCH),
        )
        return None if result.x is None else np.append(result.x[: len(self._bounds)], 1.0)
