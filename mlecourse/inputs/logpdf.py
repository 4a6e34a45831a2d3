"""The user's log density, bound to its data, and the checks that it can be trusted."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inputs.columns import Column, align, column_of, read_frequencies, refuse_gaps
from mlecourse.inputs.declarations import (
    as_argument,
    as_densities,
    outside_data,
    read_arguments,
    read_log_densities,
)
from mlecourse.inputs.options import Bounds
from mlecourse.inputs.regressors import Regressors

_CACHE = 2**14  # numbers that a temporary array can hold and still stay in the processor's cache


class LogDensity:
    """A function of the equations' indices and the other parameters, with a value in each row."""

    positions: Array  # of a sample's rows among them all
    _broadcasts: bool

    def __init__(
        self,
        function: Callable[..., Any],
        regressors: Mapping[str, Regressors],
        parameters: tuple[str, ...],
        start: Array,
        data: pd.DataFrame | None,
    ) -> None:
        sizes = [len(X.names) for X in regressors.values()]
        *betas, others = np.split(start, np.cumsum(sizes, dtype=int))
        indices = [X.X @ beta for X, beta in zip(regressors.values(), betas, strict=True)]
        self._function, self._names = function, [*regressors, *parameters[sum(sizes) :]]
        self._start: list[Any] = [*indices, *others]
        self._equations = len(indices)
        arguments = read_arguments(function, "logpdf", self._names, {} if data is None else data)
        if unused := [name for name in self._names if name not in arguments]:
            raise ValueError(
                f"logpdf has no argument {listing(unused)}.\n"
                "It must take every equation, and every parameter in start, by name."
            )
        names = [name for name in arguments if name not in self._names]
        self._columns = {name: as_argument(column_of(data, name), name) for name in names}
        self._boxed = False
        self.calls = 0  # the search for other peaks has a budget of them
        outside = outside_data(function)
        self.at_start = read_log_densities(lambda: self._call(self._start))
        self._keep_double_precision(outside)
        self.rows = len(self.at_start.values)
        self.sample: LogDensity | None = None  # that of a few of the rows, if they are many
        if data is not None and self.rows == len(data):
            self.at_start.labels = data.index
        elif indices:
            raise ValueError(
                f"logpdf returned {self.rows} values for {len(self._start[0])} "
                "rows of data. With equations it must return one for each row."
            )
        with np.errstate(all="ignore"):
            for name, values in outside.items():
                if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
                    self._require_mask_heeded(values, name)
            self._draw_sample(max(1000, 50 * len(parameters), self.rows // 30))
            part = self.sample or self
            part._require_separate_rows()
            self._broadcasts = part._broadcasts = part._keeps_points_apart()
            self._require_harmless_gaps(data)

    def __call__(self, values: Sequence[Any]) -> Array:
        """Return each row's log density, or NaN where it is not defined."""
        self.calls += 1
        try:
            densities = as_densities(self._call(values))
        except (ArithmeticError, AssertionError, ValueError):  # math.log of a negative number, say
            return np.full(self.rows, np.nan)
        if len(densities) != self.rows:
            raise ValueError(
                f"logpdf returned {self.rows} values at the start and {len(densities)} later.\n"
                "It must return one for every observation, with -np.inf for an impossible one."
            )
        return densities

    @property
    def stack_size(self) -> int:
        """How many points logpdf may be given at once. Its terms in the data alone serve all."""
        return max(_CACHE // self.rows, 3) if self._broadcasts else 1

    def stacked(self, values: Sequence[Array]) -> Array | None:
        """Return the log densities at a stack of points, or None if logpdf cannot take one."""
        shape = len(values[0]), self.rows
        with suppress(Exception):  # it can still be given one point at a time
            if np.shape(stack := self._call(values)) == shape:
                self.calls += len(stack)
                return as_densities(stack).reshape(shape)
        return None

    def require_same_data(self) -> None:
        """Refuse to go on if a later cell has replaced data that logpdf reads from outside."""
        now, then = as_densities(self._call(self._start)), self.at_start.values
        if now.tobytes() != then.tobytes() and not (
            now.shape == then.shape and _same(now, then).all()
        ):
            raise ValueError(
                "logpdf no longer returns what it did when this Model was made. Either its data "
                "have changed or it uses random numbers.\nMake the Model again."
            )

    def _keeps_points_apart(self) -> bool:
        """Say whether a point's log densities in a stack are its own, even beside absurd ones."""
        values, there = self._nearby
        factors = np.array([[1], [0.99], [1e9], [-1e9]])
        with warnings.catch_warnings(action="ignore"):
            stack = self.stacked([factors * value for value in values])
            if stack is None or not np.isfinite(there).any():
                return False
            singly = np.array([there, self([0.99 * value for value in values])])
        return bool(_same(stack[:2], singly).all())

    def _draw_sample(self, size: int) -> None:
        """Keep a sample of many rows, unless logpdf needs the others or has outside data."""
        if self.rows < 3 * size or not (self._columns or self._equations):
            return
        rows = np.sort(np.random.default_rng(0).choice(self.rows, size, replace=False))
        part = copy(self)
        part._columns = {name: column[rows] for name, column in self._columns.items()}
        part._start = [value[rows] if np.ndim(value) else value for value in self._start]
        part.at_start, part.rows = Column("logpdf", self.at_start.values[rows]), size
        part.positions = rows
        values = [value[rows] if np.ndim(value) else value for value in self._nearby[0]]
        part._nearby = values, (there := self._nearby[1][rows])
        with suppress(Exception):  # whatever it makes of too few rows, it can still have them all
            if np.isfinite(there).any() and _same(part(values), there).all():
                self.sample = part

    def read_weights(self, weights: Any, data: pd.DataFrame | None) -> Array | None:
        """Return how many times each row was observed, given by name or as values."""
        if weights is None:
            return None
        named = column_of(data, weights) if isinstance(weights, str) else weights
        return align([self.at_start, read_frequencies(named)])[1].values

    def keeping_signs(self, bounds: Bounds) -> Bounds:
        """Hold a parameter whose sign is immaterial to the side of zero that it starts on.

        Otherwise a refit may land on the mirror image, and an interval reach across to it.
        """
        narrower = list(bounds)
        for i in range(self._equations - len(self._start), 0):  # these end both lists
            low, high = bounds[i]
            with np.errstate(all="ignore"):
                if low == -high and self._is_even_in(i):
                    narrower[i] = (low, 0.0) if self._start[i] < 0 else (0.0, high)
        return narrower

    def _is_even_in(self, position: int) -> bool:
        """Say whether an argument's sign makes no difference, as when only sigma**2 appears."""
        values, there = list(self._nearby[0]), self._nearby[1]
        values[position] = -values[position]
        if not (np.isfinite(there).all() and _same(self(values), there).all()):
            return False
        values[position] = 2 * values[position]
        return not _same(self(values), there).all()

    def _call(self, values: Sequence[Any]) -> Any:
        for index in values[: self._equations]:
            index.flags.writeable = False  # it will be used again
        if self._boxed:
            values = [np.atleast_1d(value) for value in values]
        return self._function(**dict(zip(self._names, values, strict=True)), **self._columns)

    @cached_property
    def _nearby(self) -> tuple[list[Any], Array]:
        """Values near the start with no zero to hide a term, and the log densities there."""
        rng = np.random.default_rng(0)
        values = [v + 0.02 * (v + (v == 0)) * rng.random(np.shape(v) or None) for v in self._start]
        return values, self(values)

    def _keep_double_precision(self, outside: dict[str, Any]) -> None:
        # pandas keeps float32 when such a Series meets a number, and seven digits are too few to
        # take differences of. When it meets an array, even of one entry, the result is float64.
        def is_short(dtype: Any) -> bool:
            return dtype.kind == "f" and dtype.itemsize < 8

        frames = [v for v in outside.values() if isinstance(v, pd.Series | pd.DataFrame)]
        dtypes = [dtype for frame in frames for dtype in np.ravel(frame.dtypes)]
        if any(map(is_short, [self.at_start.stored_as, *dtypes])):
            self._boxed = True
            try:
                self.at_start = read_log_densities(lambda: self._call(self._start))
            except (TypeError, ValueError, DeprecationWarning):
                self._boxed = False
        if is_short(self.at_start.stored_as):
            raise ValueError(
                f"logpdf returns {self.at_start.stored_as}, which has too few digits to take "
                "derivatives of.\nConvert its data with .astype(float), or pass them as data=."
            )

    def _require_mask_heeded(self, masked: Any, name: str) -> None:
        """Refuse a masked array whose hidden entries reach the result, as they do through SciPy."""
        hidden, there = masked.data[masked.mask], self._nearby[1]
        try:
            masked.data[masked.mask] = hidden == 0
            counted = not _same(self(self._nearby[0]), there).all()
        finally:
            masked.data[masked.mask] = hidden
        if counted or not np.isfinite(there).all():
            raise ValueError(
                f"{name!r} is masked, and so missing, "
                f"{Column(name, masked).where(masked.mask.reshape(len(masked), -1).any(axis=1))}."
                f"\nTo fit the other rows only, use {name}.compressed()."
            )

    def _require_separate_rows(self) -> None:
        """Move the equations in half of the rows, and see that the other half stay as they are."""
        if not self._equations:
            return
        (values, before), rows, rng = self._nearby, self.rows, np.random.default_rng(0)
        for _ in range(min(1 + 100 // rows, 8)):
            half = rng.random(rows) < 0.5
            # A NaN spreads along any link, however weak, but some functions pass over it.
            for moved, by in [(half, np.nan), (~half, 1.0)]:
                shift = np.where(moved, by, 0.0)
                indices = [v + shift * (1 + np.abs(v)) for v in values[: self._equations]]
                with suppress(Exception):  # a function that refuses these values shows nothing
                    after = as_densities(self._call(indices + values[self._equations :]))
                    if (~moved & ~_same(after, before)).any():
                        break
            else:
                continue
            self.require_same_data()  # random numbers look like a link
            raise ValueError(
                "With equations, each row's log density must depend on that row alone, but this "
                "logpdf links rows, by a lag, a sum or a mean.\nFor such a likelihood, leave out "
                "equations and name every parameter in start."
            )

    def _require_harmless_gaps(self, data: pd.DataFrame | None) -> None:
        """Allow a gap that logpdf never looks at, or that it looks for, as with np.isnan.

        Refuse one that passes for a value, as a missing x does for zero in np.where(x > 0, ...).
        """
        for name, column in self._columns.items():
            gaps = pd.isna(column) if column.dtype.kind in "fO" else np.zeros(1, bool)
            if not gaps.any():
                continue
            assert data is not None
            seen, (values, with_gaps) = column[~gaps], self._nearby
            fills = list(pd.unique(seen)[:20])
            if column.dtype.kind == "f" and len(seen):
                fills = [*fills[:3], 0, seen.min(), seen.max(), seen.min() + 0.37]
            alike = []
            for fill in fills:
                self._columns[name] = np.where(gaps, fill, column)
                alike.append(_same(self(values), with_gaps))
            self._columns[name] = column
            if len(with_gaps) == len(column) and fills:
                looked_for = ~np.any(alike, axis=0) & (column.dtype.kind == "f")
                gaps &= ~((np.all(alike, axis=0) | looked_for) & ~np.isnan(with_gaps))
            refuse_gaps(Column(name, column, data.index), gaps)


def _same(a: Array, b: Array) -> Array:
    return (a == b) | (np.abs(a - b) <= 1e-10 * np.abs(b)) | (np.isnan(a) & np.isnan(b))
