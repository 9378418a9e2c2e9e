"""Learners on users' models, where the search does most of the MIP solver's work."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main
from metaround.local_search.routine import LocalSearch
from metaround.online.parts import searching
from metaround.online.parts.searching import Use, use_of_search
from metaround.solvers.integer import IntegerSolver

WEIGHTS = np.random.default_rng(0).integers(1, 30, (2, 17))
LIMITS = WEIGHTS.sum(axis=1) // 3


def knapsacks(**options):
    take = cp.Variable(17, boolean=True)
    return mr.Model.from_cvxpy(take, [WEIGHTS @ take <= LIMITS], sense="max", **options)


def cover():
    take = cp.Variable(17, boolean=True)
    return mr.Model.from_cvxpy(take, [WEIGHTS @ take >= LIMITS])


def partial_cover(sites=10):
    """Whether a town is served is an auxiliary variable."""
    near = np.random.default_rng(1).random((sites + 4, sites)) < 3 / sites
    near[np.arange(sites + 4), np.arange(sites + 4) % sites] = True
    opened, served = cp.Variable(sites, boolean=True), cp.Variable(sites + 4, boolean=True)
    return mr.Model.from_cvxpy(opened, [served <= near @ opened, cp.sum(served) >= sites + 1])


def lots():
    """Continuous quantities under an equation, among which the search cannot move."""
    runs, made = cp.Variable(6, boolean=True), cp.Variable(6, nonneg=True)
    stock = cp.Variable(6, nonneg=True)
    demand = np.random.default_rng(2).uniform(1, 3, 6)
    rules = [made <= 7 * runs, stock == cp.cumsum(made - demand), stock[-1] == 0]
    return mr.Model.from_cvxpy(cp.hstack([runs, made]), rules)


def one_clash():
    """The solver has to branch, but only once or twice."""
    take = cp.Variable(17, boolean=True)
    return mr.Model.from_cvxpy(take, [2 * take[0] + 2 * take[1] <= 3], sense="max")


def assignment():
    given = cp.Variable((5, 5), boolean=True)
    return mr.Model.from_cvxpy(given, [cp.sum(given, axis=0) == 1, cp.sum(given, axis=1) == 1])


def losses_for(model, rounds, seed=0):
    return np.random.default_rng(seed).random((rounds, model.n))


def decisions_of(learner, losses):
    decisions = []
    for loss in losses:
        decisions.append(learner.predict())
        learner.update(loss)
    return np.array(decisions)


@pytest.fixture(scope="module")
def packings():
    """Every solution of `knapsacks`."""
    every = np.array(list(itertools.product((0.0, 1.0), repeat=17)))
    return every[(every @ WEIGHTS.T <= LIMITS).all(axis=1)]


@pytest.fixture
def solves(monkeypatch):
    """Grows by one for each exact solve."""
    calls, solve = [], IntegerSolver.solve

    def counted(self, *arguments):
        calls.extend([1] * self.exact)
        return solve(self, *arguments)

    monkeypatch.setattr(IntegerSolver, "solve", counted)
    return calls


@pytest.mark.parametrize(
    ("build", "use"),
    [
        (knapsacks, Use.DECISIONS),
        (cover, Use.DECISIONS),
        (lambda: partial_cover(51), Use.DECISIONS),
        (one_clash, Use.LOTTERIES),
        (lots, Use.LOTTERIES),
        (assignment, Use.NOTHING),
    ],
)
def test_the_trial_tells_what_the_search_is_good_for(build, use):
    model = build()
    assert use_of_search(model) is use
    chosen = mr.backtest(model, losses_for(model, 2), "last").oracle
    assert chosen == ("search" if use is Use.DECISIONS else "exact")


def test_a_search_that_trails_a_dive_is_not_used(monkeypatch):
    monkeypatch.setattr(searching, "settled", lambda search, loss: (np.zeros(17), True))
    assert use_of_search(knapsacks()) is Use.NOTHING


@pytest.mark.parametrize("oracle", [None, "exact"])
@pytest.mark.parametrize("name", ["auto", "auto:lazy=true", "metarounded"])
def test_the_search_spares_the_solver_at_the_same_cost(name, oracle, solves):
    model = knapsacks()
    losses = losses_for(model, 30) * np.linspace(0.3, 1, 17)
    run = mr.backtest(model, losses, name, oracle=oracle)
    assert not solves
    assert all(model.is_solution(decision) for decision in run.decisions.toarray())
    solved = mr.backtest(knapsacks(oracle="exact"), losses[:10], name)
    assert len(solves) >= solved.oracle_calls
    assert run.costs[:10].sum() == pytest.approx(solved.cost, rel=0.1)
    assert ("ask the search" in run.guarantee) == name.startswith("auto")
    assert "ask the search" not in solved.guarantee


def test_only_lotteries_are_left_to_a_search_that_dives(solves):
    model = lots()
    mr.backtest(model, losses_for(model, 4), "metarounded")
    assert not solves
    mr.backtest(model, losses_for(model, 4), "auto")
    assert len(solves) >= 3 * 4


def test_a_declared_ratio_is_earned_by_the_solver(solves):
    model = cover()
    declared = mr.Oracle(model.oracle().function, 1, 3, signed=True)
    run = mr.backtest(model, losses_for(model, 3), "metarounded", oracle=declared)
    assert len(solves) >= run.oracle_calls > 0


@pytest.mark.parametrize(("name", "oracle"), [("last", "exact"), ("frl", None), ("fel", None)])
def test_who_asks_for_exact_answers_or_needs_them_gets_the_solver(name, oracle, solves):
    model = knapsacks()
    run = mr.backtest(model, losses_for(model, 3), name, oracle=oracle)
    assert run.oracle == "exact"
    assert len(solves) >= run.oracle_calls == 3


def test_a_rule_comes_near_the_optimum_of_a_small_model(packings):
    model = knapsacks()
    losses = losses_for(model, 8)
    played = decisions_of(mr.learner(model, "last"), losses)
    gains = (played[1:] * losses[:-1]).sum(axis=1)
    assert gains.sum() == pytest.approx((packings @ losses[:-1].T).max(axis=0).sum(), rel=0.01)


def test_a_rule_searches_on_from_its_last_decision():
    """On a model too large for one search, it never moves to a worse decision."""
    rng = np.random.default_rng(3)
    first, second = np.nonzero(np.triu(rng.random((300, 300)) < 0.03, 1))
    take = cp.Variable(300, boolean=True)
    model = mr.Model.from_cvxpy(take, [take[first] + take[second] <= 1], sense="max")
    gains = rng.uniform(1, 2, 300) + 0.02 * rng.random((12, 300))
    played = decisions_of(mr.learner(model, "last", oracle="search"), gains)
    assert ((np.diff(played, axis=0) * gains[:-1]).sum(axis=1) >= -1e-9).all()


def test_a_lottery_searches_on_from_the_cheapest_in_its_pool(monkeypatch):
    model, starts, price = knapsacks(), [], searching.Searcher.price

    def watched(self, loss, start):
        starts.append((loss.copy(), start))
        return price(self, loss, start)

    monkeypatch.setattr(searching.Searcher, "price", watched)
    learner = mr.learner(model, "metarounded:lean=false")
    first = decisions_of(learner, losses_for(model, 3))[-1]
    learner.predict()
    loss, start = starts[-1]
    assert model.is_solution(start)
    assert loss @ start <= loss @ first + 1e-12


def test_only_the_solver_says_that_nothing_is_below_a_cutoff(badly_searched, packings):
    model = badly_searched
    searcher = searching.Searcher(model.oracle(), model.oracle().checked(), Use.DECISIONS)
    for loss in -losses_for(model, 3):
        searcher.reset()
        cutoff = (packings @ loss).min() + 1e-4
        assert loss @ searcher.below(loss, cutoff) < cutoff


@pytest.fixture
def badly_searched(monkeypatch):
    """`knapsacks`, whose search passes its trial and from then on finds only the empty packing."""
    model = knapsacks()
    assert use_of_search(model) is Use.DECISIONS
    monkeypatch.setattr(LocalSearch, "price", lambda self, loss: np.zeros(17))
    return model


def test_garber_never_moves_away_from_a_solution(badly_searched, packings):
    learner = mr.learner(badly_searched, "garber", horizon=1000)
    garber = learner.algorithm
    for gain in losses_for(badly_searched, 2):
        before = garber.point
        learner.update(gain)
        stepped = before + garber.radius / 100 * gain / garber.gradient_bound
        distances = [np.linalg.norm(packings - y, axis=1) for y in (garber.point, stepped)]
        assert (distances[0] <= distances[1] + 1e-9).all()


def test_kkl_projects_as_its_bound_requires(badly_searched, packings):
    model = badly_searched
    learner = mr.learner(model, "kkl", step=0.3, horizon=16)
    kkl = learner.algorithm
    for gain in losses_for(model, 6):
        before = kkl.point
        learner.update(gain)
        pace = 0.3 * kkl.radius / 4
        away = kkl.point - (before + 2 * pace * gain / kkl.gradient_bound)
        assert ((kkl.point - packings) @ away).max() <= 2 * pace**2 + 1e-9


def test_kkl_makes_the_search_forget_each_round(monkeypatch):
    learner, resets, reset = mr.learner(knapsacks(), "kkl"), [], LocalSearch.reset
    learner.update(np.ones(17))
    monkeypatch.setattr(LocalSearch, "reset", lambda self: resets.append(reset(self)))
    learner.update(np.ones(17))
    assert len(resets) == 1


def test_an_anchor_that_needs_the_solver_is_seldom_asked_and_fairly_charged(solves):
    model = partial_cover(sites=51)
    learner = mr.learner(model)
    auto, losses = learner.algorithm, losses_for(model, 60) * np.linspace(0.1, 1, 51)
    for loss in losses:
        learner.predict()
        guess = max(rule.decision() @ loss for rule in auto.members[:3])
        cost = auto.anchor.decision() @ loss if auto.anchor.has_decided else guess
        charge = guess + (cost - guess) / max(auto.weights[-1], (learner.rounds + 1) ** -0.5)
        assert auto.anchor_charge(auto.anchor, loss) == pytest.approx(charge)
        learner.update(loss)
    assert learner.alpha == 1
    assert 0 < auto.anchor.oracle_calls <= len(solves) < 30


SEARCHING = ["auto", "auto:lazy=true", "metarounded", "leader", "discounted", "last", "bandit"]
SEARCHING += ["metarounded:method=lp", "fll:heuristic=true", "fel:heuristic=true", "kkl:alpha=2"]
RESUMED = [(build, name, "search") for build in (cover, partial_cover, lots) for name in SEARCHING]
RESUMED += [
    (cover, "semi-bandit", "search"),
    (knapsacks, "garber:horizon=99", None),
    (cover, "kkl", None),
]
RESUMED += [(build, "auto", None) for build in (knapsacks, lots, lambda: partial_cover(51))]


@pytest.mark.parametrize(("build", "name", "oracle"), RESUMED)
def test_a_learner_resumes_exactly_from_any_step(build, name, oracle, tmp_path):
    model, path = build(), tmp_path / "state.json"
    losses = np.rint(2 * losses_for(model, 4)) + 1  # Full of ties.
    unbroken = mr.learner(model, name, oracle=oracle, seed=1)
    expected = decisions_of(unbroken, losses)
    learner = mr.learner(build(), name, oracle=oracle, seed=1)
    for t, loss in enumerate(losses):
        learner.save(path, overwrite=True)
        learner = mr.Learner.load(path, build() if t == 2 else model)
        assert np.array_equal(learner.predict(), expected[t])
        learner.save(path, overwrite=True)
        learner = mr.Learner.load(path, model)
        learner.update(loss)
    assert np.array_equal(learner.predict(), unbroken.predict())
    assert learner.oracle_calls == unbroken.oracle_calls


def test_the_commands_search_a_model_file_as_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [f"x{i}" for i in range(17)]
    rows = [" + ".join(map("{} {}".format, row, names)) for row in WEIGHTS]
    limits = "\n".join(f"{row} <= {limit}" for row, limit in zip(rows, LIMITS, strict=True))
    text = f"Maximize\n{rows[0]}\nSubject To\n{limits}\nBinary\n{' '.join(names)}\nEnd\n"
    (tmp_path / "model.lp").write_text(text)
    unbroken, runner = mr.learner(mr.read("model.lp")), CliRunner()
    assert unbroken.algorithm.oracle.declared.name == "search"
    assert runner.invoke(main, ["start", "model.lp", "state.json"]).exit_code == 0
    for gain in losses_for(unbroken.problem, 4):
        np.savetxt("day.csv", [gain], delimiter=",", header=",".join(names), comments="")
        assert runner.invoke(main, ["update", "state.json", "day.csv"]).exit_code == 0
        unbroken.update(gain)
        resumed = mr.Learner.load("state.json", unbroken.problem)
        assert np.array_equal(resumed.predict(), unbroken.predict())


def test_the_search_is_no_last_resort():
    """It takes any signs, but that is no reason to swap it for the user's own oracle."""
    model = cover()
    own = mr.Problem(lambda loss: np.ones(17), model.relaxation)
    with pytest.raises(mr.MetaroundError, match="takes no negative values"):
        mr.learner(own, "fll:heuristic=true,perturbation=l2-exponential")


def test_a_loss_without_an_optimum_is_refused():
    count = cp.Variable(17, integer=True)
    learner = mr.learner(mr.Model.from_cvxpy(count, [count >= 0, WEIGHTS @ count >= LIMITS]))
    with pytest.raises(mr.MetaroundError, match="nbounded"):
        decisions_of(learner, -np.ones((2, 17)))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_hindsight_proves_the_optimum(offset, packings):
    model = knapsacks()
    for seed in range(3):
        gains = losses_for(model, 3, seed)
        gains[:, :9] += offset
        run = mr.backtest(model, gains, "last")
        assert run.best_is_exact
        assert run.best_cost == pytest.approx((packings @ gains.sum(axis=0)).max(), abs=1e-4)


def test_hindsight_claims_no_more_than_a_proof_that_was_cut_short(monkeypatch):
    model = knapsacks()
    run = mr.backtest(model, losses_for(model, 3), "last")

    def cut_short(self, cost, start, cutoff, budget):
        monkeypatch.setattr("metaround.backtests.hindsight.time_left", lambda: 0.0)
        return start, 1.001 * float(cost @ start)

    monkeypatch.setattr(IntegerSolver, "prove", cut_short)
    assert not run.best_is_exact
    assert run.best_bound == pytest.approx(1.001 * run.best_cost)
