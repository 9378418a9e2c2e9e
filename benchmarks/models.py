"""Users' own integer models, against column generation with HiGHS or CP-SAT."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np

import metaround as mr
from benchmarks._covers import case_of
from benchmarks._held_out import HELD_OUT
from benchmarks._model_race import LIMIT, ModelRace, race_model, warm_up
from benchmarks._models import TUNED_ON
from benchmarks._race import MARGIN, SUMMARY_HEADER, summary
from benchmarks.report import Page, data_folder, duration, median_time

COVERS = ("scpb1", "scpd1", "scpnrg1", "scpclr10")

SPEED_HEADER = (
    *("model", "coordinates", "peer's quickest form", "peer to the goal", "we to the goal"),
    *("times faster", "peer's whole run", "default call", "times faster", "with `exact`"),
    "times faster",
)
BETA_HEADER = (
    *("model", "mode", "peer's β", "default β", "proven bound", "proven gap"),
    *("worse than the peer", "worse than the optimum"),
)


def run(quick: bool) -> None:
    if not quick:
        data_folder()  # Without it, stop now and not halfway.
    cases = [TUNED_ON[0], TUNED_ON[5], TUNED_ON[6]] if quick else [*TUNED_ON, *HELD_OUT]
    limit = 1.0 if quick else LIMIT
    warm_up()
    races = []
    for case in cases:
        races.append(race_model(case, limit))
        print(*speed_row(races[-1]), *beta_row(races[-1])[1:], sep=" | ", flush=True)

    page = Page("models", "Users' own models", quick=quick, libraries=["ortools", "pulp"])
    page.text(
        "The peer is column generation with HiGHS or CP-SAT, whichever does better, for up to "
        f"{limit:g} CPU seconds. The goal is within 1% of its best β. Every timing is on a newly "
        "built model. [The method](../benchmarks.md#users-own-models) has the details. "
        "A † marks the cases on which the search was tuned; the others were held out."
    )
    _speed(page, races)
    _betas(page, races)
    _ready_covers(page, [30] if quick else COVERS)
    page.save()


def speed_row(race: ModelRace) -> list[object]:
    """A row under `SPEED_HEADER`."""
    peer = race.peer
    return [
        *(_name(race), race.coordinates, peer.quickest),
        *(duration(peer.seconds_to_goal), duration(race.to_goal.seconds), _times(race.goal_ratio)),
        ("" if peer.finished else "> ") + duration(peer.seconds),
        *(duration(race.default.seconds), _times(race.default_ratio)),
        *(race.exact and duration(race.exact.seconds), _times(race.exact_ratio)),
    ]


def beta_row(race: ModelRace) -> list[object]:
    """A row under `BETA_HEADER`."""
    lottery = race.default.lottery
    betas = (race.peer.beta, None if lottery is None else lottery.beta, race.bound)
    return [
        *(_name(race), "cover" if race.sign > 0 else "pack"),
        *(None if beta is None else f"{beta:.4f}" for beta in betas),
        *(_percent(race.worse_than(beta)) for beta in (race.bound, race.peer.beta, race.optimum)),
    ]


def _speed(page: Page, races: list[ModelRace]) -> None:
    page.heading("Time to the goal")
    page.text("The default method with `target=goal` against the peer. A miss counts as 0.")
    rows = [summary(what, [race.goal_ratio for race in some]) for what, some in _groups(races)]
    page.table(SUMMARY_HEADER, rows)

    page.heading("The default call")
    page.text(
        "`mr.metaround(x, model)`, with its proof, against the peer's whole run. "
        "Where the peer was stopped, the true ratio is higher."
    )
    rows = [summary(what, [race.default_ratio for race in some]) for what, some in _groups(races)]
    slow = [race.default_ratio for race in races if race.peer.seconds > 1]
    page.table(SUMMARY_HEADER, [*rows, summary("all, where the peer takes over a second", slow)])

    page.heading("The exact oracle")
    page.text('`mr.metaround(x, model.oracle("exact"))` against the peer\'s whole run.')
    rows = [
        summary(what, [race.exact_ratio for race in some])
        for what, some in _groups(races)
        if all(race.peer.finished for race in some)
    ]
    page.table(SUMMARY_HEADER, rows)

    page.heading("Times, case by case")
    page.text("A > marks where the peer was stopped. Coordinates are those where x is positive.")
    page.table(SPEED_HEADER, map(speed_row, races))


def _betas(page: Page, races: list[ModelRace]) -> None:
    page.heading("The default call's β")
    page.text(
        "A cover's β should be low, and a packing's high. A negative figure means that ours is "
        "better. The optimum counts as known where the peer finished. It also does where the "
        "proven bound is within 1% of either side's β, and then that bound stands for it."
    )
    rows = []
    for what, some in _groups(races):
        to_peer = max(race.worse_than(race.peer.beta) for race in some)
        known = [race.worse_than(race.optimum) for race in some if race.optimum is not None]
        near = sum(int(gap <= MARGIN - 1) for gap in known)
        rows.append([what, len(some), _percent(to_peer), len(known), near])
    header = ("cases", "number", "worse than the peer, at most", "optimum known", "within 1% of it")
    page.table(header, rows)
    page.table(BETA_HEADER, map(beta_row, races))


def _ready_covers(page: Page, sources: list[int] | tuple[str, ...]) -> None:
    page.heading("Ready covers")
    page.text('`mr.metaround(x, cover.oracle("search"))` against greedy, at the LP optimum.')
    rows, ratios = [], []
    for source in sources:
        case = case_of(source, "LP optimum")
        cover, x = case.load()
        row, betas = [case.name, np.count_nonzero(x)], []
        for oracle in ("greedy", "search"):
            call = partial(mr.metaround, x, cover.oracle(oracle))
            betas.append(call().beta)
            row += [f"{betas[-1]:.4f}", duration(median_time(call))]
        ratios.append(betas[1] / betas[0])
        rows.append([*row, f"{ratios[-1]:.4f}"])
        print(*rows[-1], sep=" | ", flush=True)
    page.table(("cover", "coordinates", "greedy's β", "time", "search's β", "time", "ratio"), rows)
    page.text(f"The mean ratio of the search's β to greedy's is {statistics.mean(ratios):.4f}.")


def _groups(races: list[ModelRace]) -> Iterator[tuple[str, list[ModelRace]]]:
    """The sets of races that are summarised, with their names, but for the empty ones."""
    halves = {"all": [*TUNED_ON, *HELD_OUT], "tuned on": TUNED_ON, "held out": HELD_OUT}
    for what, cases in halves.items():
        some = [race for race in races if race.case in cases]
        finished = [race for race in some if race.peer.finished]
        if len(some) > len(finished):
            yield what, some
        if finished:
            yield f"{what}, where the peer finishes", finished


def _name(race: ModelRace) -> str:
    return f"{race.case.family}, {race.case.name}{' †' if race.case in TUNED_ON else ''}"


def _times(ratio: float | None) -> object:
    if ratio is None:
        return None
    return "0 (missed)" if ratio == 0 else float(f"{ratio:.3g}")


def _percent(part: float | None) -> str | None:
    return None if part is None else f"{round(part, 4) + 0:.2%}"
