"""How wide the noise is, and when a learner forgets what it has seen."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from math import frexp, sqrt
from typing import Literal

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.online.perturbed.perturbations import Perturbation
from metaround.online.perturbed.walk import NORM, ROUNDS, VALUE, VARIATION
from metaround.online.state import Saved, State

Name = Literal["anytime", "fixed", "restarts", "tracking"]
Kind = Name | Literal["following"]  # Which is tracking without an eps.

_HEADROOM = 1.25  # The noise is drawn afresh only when it has become this much too narrow.


class Verdict(Enum):
    GO_ON = auto()
    REDRAW = auto()
    RESTART = auto()


class Schedule(ABC):
    """The walk adds up `meters`, and asks for a review when one is above its limit."""

    def __init__(self, law: Perturbation) -> None:
        self.law = law

    @abstractmethod
    def width(self) -> float: ...

    @abstractmethod
    def set_limits(self, limits: Vector) -> None: ...

    @abstractmethod
    def review(self, meters: Vector, best_value: Callable[[], float]) -> Verdict:
        """`best_value` finds the cost or gain of the best solution since the last restart."""

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, saved: Saved) -> None: ...


class Anytime(Schedule):
    """Never restarts, and keeps the width at which the two parts of the regret balance."""

    covered = 0.0  # The variation that the present width is enough for.

    def width(self) -> float:
        return sqrt(self.covered * self.law.sensitivity / self.law.reach)

    def set_limits(self, limits: Vector) -> None:
        limits[VARIATION] = self.covered

    def review(self, meters: Vector, best_value: Callable[[], float]) -> Verdict:
        if meters[VARIATION] <= self.covered:
            return Verdict.GO_ON
        self.covered = _HEADROOM**2 * float(meters[VARIATION])
        return Verdict.REDRAW

    def state(self) -> State:
        return {"covered": self.covered}

    def restore(self, saved: Saved) -> None:
        self.covered = saved.number("covered")


class Following(Anytime):
    """Restarts after ever longer phases, so that by round T one has about (T / changes)^(2/3)."""

    def __init__(self, law: Perturbation, changes: int) -> None:
        super().__init__(law)
        self._changes, self.phase = changes, 1

    @property
    def _length(self) -> float:
        return (2 * self.phase / self._changes) ** 2 - 0.5

    def set_limits(self, limits: Vector) -> None:
        super().set_limits(limits)
        limits[ROUNDS] = self._length

    def review(self, meters: Vector, best_value: Callable[[], float]) -> Verdict:
        if meters[ROUNDS] <= self._length:
            return super().review(meters, best_value)
        self.phase += 1
        self.covered = meters[VARIATION] = meters[ROUNDS] = 0.0
        return Verdict.RESTART

    def state(self) -> State:
        return super().state() | {"phase": self.phase}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.phase = saved.whole("phase")


class Fixed(Schedule):
    """One `eps`, for losses of norm up to `scale`. Without one, it starts at 1 and doubles."""

    def __init__(self, law: Perturbation, eps: float, scale: float | None) -> None:
        super().__init__(law)
        self.eps, self.scale, self._doubles = eps, scale or 1.0, scale is None

    def width(self) -> float:
        return self.scale * self.law.width(self.eps)

    def set_limits(self, limits: Vector) -> None:
        limits[NORM] = self._largest_norm

    @property
    def _largest_norm(self) -> float:
        return self.scale * (1 + 1e-9) if self._doubles else np.inf

    def review(self, meters: Vector, best_value: Callable[[], float]) -> Verdict:
        if meters[NORM] <= self._largest_norm:
            return Verdict.GO_ON
        self.scale = 2.0 ** frexp(meters[NORM] * (1 - 1e-9))[1]
        return Verdict.REDRAW

    def state(self) -> State:
        return {"scale": self.scale}

    def restore(self, saved: Saved) -> None:
        self.scale = saved.number("scale")


class Phased(Fixed):
    """Restarts after each phase: with the same `eps` to track, or else with a smaller one.

    Under bounded noise a phase has a number of rounds. Under exponential noise it ends once its
    best solution has reached a value, which grows with the solutions' `diameter`.
    """

    def __init__(
        self, law: Perturbation, eps: float | None, scale: float | None, diameter: float
    ) -> None:
        self._tracks, self.phase = eps is not None, 1
        self._damping = sqrt(law.sensitivity) if law.bounded else 1.0
        self._additive = 4 * diameter * law.reach  # Over eps, what a phase costs beyond its ratio.
        super().__init__(law, eps or 1 / (sqrt(2) * self._damping), scale)

    @property
    def _length(self) -> float:
        length: float = (self.eps * self._damping) ** -2 if self._tracks else 2.0**self.phase
        return (length if self.law.bounded else length * self._additive * self.scale) * (1 - 1e-9)

    def set_limits(self, limits: Vector) -> None:
        super().set_limits(limits)
        limits[ROUNDS if self.law.bounded else VALUE] = self._length

    def review(self, meters: Vector, best_value: Callable[[], float]) -> Verdict:
        verdict = super().review(meters, best_value)
        if not self.law.bounded and meters[VALUE] > self._length:
            meters[VALUE] = best_value()
        if meters[ROUNDS if self.law.bounded else VALUE] <= self._length:
            return verdict
        self.phase += 1
        self.eps /= 1.0 if self._tracks else sqrt(2)
        meters[ROUNDS] = meters[VALUE] = 0.0
        return Verdict.RESTART

    def state(self) -> State:
        return super().state() | {"phase": self.phase, "eps": self.eps}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.phase, self.eps = saved.whole("phase"), saved.number("eps")


def kind_of(name: Name | None, eps: float | None, scale: float | None, changes: int | None) -> Kind:
    """The schedule that the options ask for, unless they clash."""
    name = name or ("tracking" if changes else "fixed" if eps else "anytime")
    kind: Kind = "following" if name == "tracking" and eps is None else name
    if eps is None and kind == "fixed":
        raise MetaroundError("The schedule 'fixed' needs eps.")
    if eps is not None and kind in ("anytime", "restarts"):
        raise MetaroundError(f"The schedule {name!r} sets eps itself. Leave one of them out.")
    if scale is not None and kind in ("anytime", "following"):
        raise MetaroundError(f"Without eps, the schedule {name!r} finds the scale. Leave it out.")
    if changes is not None and kind != "following":
        raise MetaroundError("The option changes is for the schedule 'tracking', without eps.")
    return kind


def schedule_of(
    kind: Kind,
    law: Perturbation,
    eps: float | None,
    scale: float | None,
    changes: int | None,
    diameter: float,
) -> Schedule:
    if kind in ("restarts", "tracking"):
        return Phased(law, eps, scale, diameter)
    if eps is not None:
        return Fixed(law, eps, scale)
    return Following(law, changes or 1) if kind == "following" else Anytime(law)
