"""A problem that metaround does not ship, from a cvxpy relaxation and a plain function."""

import cvxpy as cp
import numpy as np

import metaround as mr

x = cp.Variable((4, 7), nonneg=True)  # A row a site: is it open, and which of 6 towns it serves.
relaxation = mr.Relaxation(x, [x[:, 1:] <= x[:, :1], cp.sum(x[:, 1:], axis=0) == 1, x <= 1])


def best_one_or_two_sites(loss):
    choices = [np.where(loss[i, 1:] <= loss[j, 1:], i, j) for i in range(4) for j in range(i + 1)]
    plans = [np.c_[served.any(axis=1), served] for served in np.eye(4)[choices].transpose(0, 2, 1)]
    return min(plans, key=lambda plan: (plan * loss).sum())


sites = mr.Problem(best_one_or_two_sites, relaxation)
losses = np.random.default_rng(0).random((100, 4, 7)) * [[1], [2], [2], [3]]
print(mr.metaround(relaxation.project(np.full((4, 7), 0.4)), sites))
print(mr.backtest(sites, losses, learner="metarounded"))
