"""Threads, forks, Ctrl-C, time limits and sizes past the limits."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import cvxpy as cp
import highspy
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import coo_array

import metaround as mr
from metaround.clock import OutOfTimeError, interruptible, is_a_solver_running, time_budget, watched
from metaround.coordinates import Coordinates
from metaround.limits import require_list

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def bag(items=16, capacities=3):
    weights = np.random.default_rng(4).integers(1, 999, (capacities, items))
    return mr.Knapsack(weights, weights.sum(axis=1) // 2, weights.mean(axis=0) + 50)


def users_own_solve(threads):
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("threads", threads)
    x = model.addIntegral(0, 9)
    model.addConstr(2 * x <= 7)
    model.changeColCost(0, -1)
    return model.run() == highspy.HighsStatus.kOk and model.val(x) == 3


def with_auxiliaries():
    x, spare = cp.Variable(8, boolean=True), cp.Variable(nonneg=True)
    return mr.Model.from_cvxpy(x, [np.arange(2, 10) @ x + spare == 19], sense="max")


@pytest.mark.parametrize("make", [lambda: bag(12), with_auxiliaries])
def test_threads_that_share_a_problem_get_the_serial_results(make):
    problem = make()

    def job(seed):
        gain = np.random.default_rng(seed).random((4, problem.n))
        x = problem.relaxation.minimize(-gain[0])
        lottery = mr.metaround(x, problem.oracle("exact"))
        lottery.verify(problem)
        return lottery.sha256, mr.backtest(problem, gain, "leader", oracle="exact").cost

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(job, range(8))) == list(map(job, range(8)))


def test_a_users_own_highs_models_run_between_ours():
    problem = bag()
    best = problem.oracle("exact")(-problem.cost).tolist()
    for threads in (3, 2, 0):
        assert users_own_solve(threads)
        assert problem.oracle("exact")(-problem.cost).tolist() == best


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_solves_too():
    problem = bag()
    best = problem.oracle("exact")(-problem.cost).tolist()
    assert users_own_solve(3)  # This leaves workers, which the child lacks.

    def solve():
        assert problem.oracle("exact")(-problem.cost).tolist() == best

    child = multiprocessing.get_context("fork").Process(target=solve)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_is_forked_while_a_thread_computes_an_attribute_goes_on():
    entered, released = threading.Event(), threading.Event()

    class SlowName:
        def __str__(self):
            entered.set()
            released.wait(60)
            return "slow"

    waiting = threading.Thread(target=lambda: Coordinates(1, [SlowName()]).labels)
    waiting.start()
    assert entered.wait(60)
    child = multiprocessing.get_context("fork").Process(target=lambda: Coordinates(2).labels)
    child.start()
    released.set()
    child.join(20)
    child.kill()
    assert child.exitcode == 0


def test_a_solver_that_overstays_is_told_and_left():
    told, released = threading.Event(), threading.Event()
    with pytest.raises(OutOfTimeError), time_budget(0):
        watched(released.wait, told.set)
    released.set()
    assert told.is_set()


def test_a_large_assignment_is_left_at_the_limit(monkeypatch):
    problem, released = mr.Assignment(800), threading.Event()
    assert problem.oracle()(-np.eye(800)).reshape(800, 800).trace() == 800
    monkeypatch.setattr("scipy.optimize.linear_sum_assignment", lambda costs: released.wait(60))
    with pytest.raises(OutOfTimeError), time_budget(0):
        problem.oracle()(-np.eye(800))
    released.set()


def test_a_hard_integer_program_gives_its_best_at_the_limit():
    problem = bag(200, 20)
    for _ in range(2):
        with time_budget(0.3):
            answer = problem.oracle("exact")(-problem.cost)
        assert problem.is_solution(answer) and answer.any()


@posix
@pytest.mark.parametrize("conic", [False, True])
def test_ctrl_c_ends_a_solve_and_spoils_nothing(conic):
    problem, x = bag(200, 20), cp.Variable((70, 70), PSD=True)
    if conic:
        problem = mr.Model.from_cvxpy(x, [cp.diag(x) == 1], cost=np.cos(np.arange(4900)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def press():
        while not is_a_solver_running():
            threading.Event().wait(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    join_solvers()
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=press, daemon=True).start()
            problem.oracle("exact")(-problem.cost)
    finally:
        signal.signal(signal.SIGINT, handler)
    if not conic:
        first_two = np.arange(problem.n) < 2
        assert problem.oracle("exact")(np.where(first_two, -1, 1)).tolist() == first_two.tolist()
    join_solvers()


def join_solvers():
    while is_a_solver_running():
        threading.Event().wait(0.01)


def test_ctrl_c_in_a_kernel_stays_ctrl_c():
    @interruptible
    def kernel():
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        kernel()


BILLION = range(10**9)


@pytest.mark.parametrize(
    "build",
    [
        lambda: mr.Experts(BILLION),
        lambda: mr.Experts(range(10**30)),
        lambda: mr.Problem(abs, names=BILLION),
        lambda: mr.SearchTree(BILLION),
        lambda: mr.MetricLabeling(nx.path_graph(2), BILLION),
        lambda: mr.Knapsack(BILLION, 3),
        lambda: mr.Knapsack(np.broadcast_to(1.0, 10**9), 3),
        lambda: mr.SetCover({"all": BILLION}),
        lambda: mr.SetPacking(coo_array((5, 10**9))),
        lambda: mr.Relaxation(cp.Variable(10**9)),
        lambda: mr.metaround(BILLION, abs),
        lambda: mr.metaround_many(BILLION, abs),
        lambda: mr.Quotas(BILLION, 3),
        lambda: mr.fair(mr.Experts(2), shares=coo_array((10**9, 2))),
        lambda: mr.fair(mr.Experts(2), shares={"ann": BILLION}),
        lambda: mr.backtest(mr.Experts(2), [[1, 2]], seed=BILLION),
        lambda: require_list(count(), "An endless list", 99),
    ],
)
def test_a_size_past_the_limit_is_refused_before_it_is_built(build):
    with pytest.raises(mr.MetaroundError, match="the limit of"):
        build()
