"""A lottery over Steiner trees, with networkx's 2-approximation as the oracle.

A network must join a few sites. The relaxation sends one unit from the first site to each of the
others, within the share that is bought of each link.
"""

import cvxpy as cp
import networkx as nx
import numpy as np
from networkx.algorithms.approximation import steiner_tree

import metaround as mr

graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4))
links, sites = list(graph.edges), [0, 3, 9, 15]

supply = np.eye(len(graph))[:, sites[1:]] - np.eye(len(graph))[:, sites[:1]]
bought, flow = cp.Variable((len(links), 1)), cp.Variable((len(links), len(sites) - 1))
balance = nx.incidence_matrix(graph, oriented=True) @ flow == supply
relaxation = mr.Relaxation(bought[:, 0], [balance, cp.abs(flow) <= bought, bought <= 1])


def cheap_tree(loss):
    nx.set_edge_attributes(graph, dict(zip(links, loss, strict=True)), "weight")
    tree = steiner_tree(graph, sites, method="mehlhorn")
    return [tree.has_edge(*link) for link in links]


trees = mr.Problem(mr.Oracle(cheap_tree, ratio=2, relax_ratio=2), relaxation, names=links)
mr.check_oracle(trees)

x = relaxation.minimize(np.ones(len(links)))
lottery = mr.metaround(x, trees)
print(f"The relaxation buys {x.sum():g} links, {np.count_nonzero(x % 1)} of them in part.")
print(lottery)
print("One draw:", *trees.chosen(lottery.draw("a public seed")))
