"""One round of the engine, from an oracle's answer to the next question, in the words of `search`.

The constants were fitted on the covers that `benchmarks/_covers.py` names as tuned on.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.rounding.engine.sweep import ABSENT, PATIENCE, Loads, price, sweep
from metaround.rounding.pool import Pool, add, drop_idle, mix
from metaround.rounding.simd import WIDTH, larger, largest, load, spread, store, total
from metaround.rounding.tolerance import tolerance_of

_MAX_SHARPNESS = 200.0
_ASTRAY = 10.0  # The working lottery has gone astray this many 1 / eta above the best.
_BIAS_RANGE = 2.0
_BIAS_MEMORY = 0.992
_EVEN = 0.11  # The part of a question's share that is spread evenly,
_EVEN_WHEN_SHARP = 0.003  # and that part in every fourth question.
_LEAST_GAIN = 0.27  # Steps that gain less than this part of a new solution's gain are skipped.
_POLISH = 15_000_000  # Calls times coordinates, after which the guarantee is enough to stop.
_CHUNK = 3_000_000  # Entries that compiled rounds may sweep before Python looks at the clock.

RECORD = np.dtype(
    [
        ("level", "f8"),  # Of the best lottery.
        ("worst", "f8"),  # The highest value of an answer.
        ("goal", "f8"),  # Stop at this level,
        ("eps", "f8"),  # or, once progress has stalled, within tolerance of the worst value.
        ("progress", "f8"),  # The part of the level by which it must fall to count as progress.
        ("mark", "f8"),  # The level at the last progress,
        ("marked", "i8"),  # and the calls by then.
        ("wait", "i8"),  # Progress has stalled after twice those calls and this many more.
        ("exact", "?"),  # Whether the answers' values bound the level from below.
        ("calls", "i8"),
        ("age", "i8"),  # Where in the schedule of eta the run began.
        ("sweeps", "i8"),  # For each call.
        ("eta", "f8"),
        ("ceiling", "f8"),  # On eta times the level.
        ("gain", "f8"),  # A running mean of how far the answers' values are from the mean's.
        (
            "lead",
            "f8",
        ),  # A slower one of the part by which answers beat the mean on their question.
        ("window", "i8"),  # The number of lotteries in the running sum.
    ],
    align=True,
)


class State(NamedTuple):
    """All that a run keeps beside the pool. The vectors are padded."""

    record: NDArray[Any]  # One RECORD.
    loads: Loads
    absent: Vector  # ABSENT where a coordinate does not count, and otherwise 0.
    summed: Vector  # The sum of the recent means.
    even: Vector  # The loss of the even share.
    steady: Vector  # A running mean of the losses.
    question: Vector
    answer: Vector


@kernel
def _gap(state: State) -> float:
    """How far the level is above the worst value, in tolerances."""
    run = state.record[0]
    return float((run.level - run.worst) / tolerance_of(run.eps, run.level, run.worst))


@kernel
def begin(pool: Pool, state: State) -> None:
    """Start from the pool's best lottery, and pose the first question."""
    run, loads = state.record[0], state.loads
    _take_best(pool, loads.mean)
    pool.summed[: pool.size[0]] = 0.0
    drop_idle(pool, PATIENCE)
    run.calls = run.marked = run.window = 0
    whole = 0.0
    for i in range(len(loads.scale)):
        state.absent[i] = loads.bias[i] = ABSENT if loads.scale[i] == 0 else 0.0
        state.summed[i] = state.steady[i] = 0.0
        # A packing would chase the huge gains of an even share, so its even loss is flat.
        state.even[i] = max(loads.scale[i], -1.0)
        whole += state.even[i] / loads.scale[i] if loads.scale[i] else 0.0
    for i in range(len(loads.scale)):
        state.even[i] /= whole
    run.level = run.mark = _level(loads.mean, loads.scale, state.absent)
    run.gain, run.lead, run.ceiling = 0.0, 0.0, _MAX_SHARPNESS
    _pose(state, price(loads, 0.0)[1])


@kernel
def absorb(pool: Pool, state: State) -> bool:
    """Take in the answer and pose the next question. Return whether the run is over."""
    run, loads = state.record[0], state.loads
    add(pool, state.answer)
    costs = held = spread(0.0)
    for b in range(len(state.answer) // WIDTH):
        costs = costs + load(state.question, b) * load(state.answer, b)
        held = held + load(state.question, b) * load(loads.mean, b)
    value, burden = total(costs), 0.0
    run.worst = max(run.worst, value)
    run.lead += ((total(held) - value) / max(abs(total(held)), -value, 1e-12) - run.lead) / 30
    run.calls += 1
    for turn in range(run.sweeps):
        mass, burden = price(loads, run.eta)
        if turn == 0:
            run.gain += (abs(burden - value) - run.gain) / 10
        sweep(
            pool,
            loads,
            run.eta,
            mass,
            burden,
            _LEAST_GAIN * run.gain / run.sweeps,
            run.calls * run.sweeps + turn,
        )
    _keep_best(pool, state)
    # A heuristic yields a little more for ever, so the bar for progress rises.
    if run.level < run.mark - run.progress * (1 + run.calls / 1000) * abs(run.level):
        run.mark, run.marked = run.level, run.calls
    if run.exact and _gap(state) <= 0.5:
        return True
    if run.level <= run.goal or _has_stalled(state):
        return True
    _shift_bias(state)
    _pose(state, burden)
    return False


@kernel
def _has_stalled(state: State) -> bool:
    run, n = state.record[0], len(state.answer)
    stalls = (run.calls - run.wait) / (2 * run.marked + 1)
    if _gap(state) <= 1:
        return bool(stalls > 1 or run.calls * n > _POLISH)
    # A run that cannot earn its guarantee ends too, and the LP master takes over. The larger that
    # LP, the longer it pays to wait.
    return bool(stalls > 4 + n / 100)


@kernel
def _level(mean: Vector, scale: Vector, absent: Vector) -> float:
    top = spread(-np.inf)
    for b in range(len(mean) // WIDTH):
        top = larger(top, load(mean, b) * load(scale, b) + load(absent, b))
    return float(largest(top))


@kernel
def _keep_best(pool: Pool, state: State) -> None:
    """The working lottery circles the optimum, so the mean of the recent ones is often better."""
    run, mean, scale = state.record[0], state.loads.mean, state.loads.scale
    if run.window >= max(40, run.calls // 4):
        run.window = 0
        state.summed[:] = 0.0
        pool.summed[: pool.size[0]] = 0.0
        drop_idle(pool, PATIENCE)
        # Rescaling after each sweep can magnify rounding errors, so start again from the weights.
        pool.weights[: pool.size[0]] /= pool.weights[: pool.size[0]].sum()
        mix(pool, pool.weights, mean)
    run.window += 1
    for i in range(len(mean)):
        state.summed[i] += mean[i]
    for k in range(pool.size[0]):
        pool.summed[k] += pool.weights[k]
    working = _level(mean, scale, state.absent)
    averaged = _level(state.summed, scale, state.absent) / run.window
    # The first round always counts: online, a lottery that never moves would learn nothing.
    if min(working, averaged) < run.level or (run.calls == 1 and run.age > 0):
        run.level = min(working, averaged)
        chosen, factor = (
            (pool.weights, 1.0) if working <= averaged else (pool.summed, 1 / run.window)
        )
        for k in range(pool.size[0]):
            pool.best[k] = chosen[k] * factor
    elif (working - run.level) * run.eta > _ASTRAY:
        run.ceiling = max(run.eta * abs(run.level) / 2, 10.0)
        _take_best(pool, mean)


@kernel
def _take_best(pool: Pool, mean: Vector) -> None:
    for k in range(pool.size[0]):
        pool.weights[k] = pool.best[k]
        pool.idle[k] *= pool.best[k] == 0
    mix(pool, pool.weights, mean)


@kernel
def _lag(state: State) -> float:
    """How far the answers keep beating the lottery, once the first rounds are over.

    The loads are then mostly noise, and losses that followed them would mislead a heuristic.
    """
    run = state.record[0]
    return float(max(run.lead, 0.0) * run.calls**2 / (run.calls**2 + 300**2))


@kernel
def _shift_bias(state: State) -> None:
    """Remember which coordinates stay loaded, as the method of multipliers does.

    That evens out the loads at a low eta, where sweeps converge fast and heuristics answer well.
    """
    run = state.record[0]
    scale, mean, bias = state.loads.scale, state.loads.mean, state.loads.bias
    push = 0.6 * run.eta * run.calls**-0.2 / (1 + _lag(state) * run.calls / 12)
    top = spread(-np.inf)
    for b in range(len(bias) // WIDTH):
        store(bias, b, load(bias, b) * _BIAS_MEMORY + load(mean, b) * load(scale, b) * push)
        top = larger(top, load(bias, b))
    peak = largest(top)
    # A stall may be a bottleneck of a few coordinates, which a wider range can single out.
    floor = spread(-min(_BIAS_RANGE + (run.calls - run.marked) / 25, 14.0))
    for b in range(len(bias) // WIDTH):
        store(bias, b, larger(load(bias, b) - peak, floor) + load(state.absent, b))


@kernel
def _pose(state: State, burden: float) -> None:
    """Sharpen eta and write the next question.

    The even part keeps heuristics from squandering coordinates that are nearly free, and from
    those where x is tiny.
    """
    run, loads = state.record[0], state.loads
    planned = 0.6 + 0.22 * (run.age + run.calls) ** 0.8
    sharpness = 1 / (1 / planned + 1 / run.ceiling + 0.6 * _lag(state))
    # A packing's level is 0 until it holds every coordinate, but the answers show its size.
    run.eta = sharpness / max(abs(run.level), abs(burden), -run.worst / 2, 1e-12)
    mass, _ = price(loads, run.eta)
    even = _EVEN_WHEN_SHARP if run.calls % 4 == 3 else _EVEN
    fresh = min(1.0, 6 / (run.calls + 1))
    for b in range(len(state.question) // WIDTH):
        sharp, steady = load(loads.loss, b) * (1 / mass), load(state.steady, b)
        store(state.steady, b, steady + (sharp - steady) * fresh)
        store(state.question, b, sharp * (1 - even) + load(state.even, b) * even)
    if run.calls % 8 == 5 and _gap(state) > 0.5:
        _pose_steady(state)


@kernel
def _pose_steady(state: State) -> None:
    """Ask at the mean of the recent losses, whose answer's value is the best bound to be had."""
    scale, question, whole = state.loads.scale, state.question, 0.0
    for i in range(len(scale)):
        question[i] = state.steady[i] + _EVEN_WHEN_SHARP * state.even[i]
        whole += question[i] / scale[i] if scale[i] else 0.0
    for i in range(len(scale)):
        question[i] /= whole


@kernel
def converse(
    oracle: Callable[..., int], pool: Pool, state: State, data: NDArray[np.int32], n: int, last: int
) -> bool:
    """Run rounds with a compiled oracle, for some milliseconds and up to call number `last`.

    Return whether the run is over.
    """
    index, value, work = np.empty(n + 1, np.int32), np.empty(n + 1), 0
    while work < _CHUNK and state.record[0].calls < last:
        used = pool.starts[pool.size[0]]
        if pool.size[0] == len(pool.keys) or used + n > len(pool.values):
            break
        count = oracle(data, state.question[:n], index, value)
        state.answer[:] = 0.0
        for p in range(count):
            state.answer[np.uint32(index[p])] = value[p]
        if absorb(pool, state):
            return True
        work += used + len(data) + 100
    return False
