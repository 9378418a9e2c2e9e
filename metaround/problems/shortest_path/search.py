"""Compiled searches in a network: the cheapest path, and the paths that make up a flow."""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import NOISE, Indices, Vector
from metaround.jit import kernel
from metaround.oracle import Compiled, Routine
from metaround.problems.shortest_path.network import Network

Table = NDArray[np.int32]


class PathSearch(Routine):
    """Dijkstra's algorithm, or one pass over the nodes if the network has no cycle."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @property
    def compiled(self) -> Compiled:  # type: ignore[override]
        return Compiled(_cheapest, self._network.table)

    def __call__(self, loss: Vector, /) -> Vector:
        return _dense_path(self._network.table, loss)

    def many(self, losses: Vector) -> tuple[Vector, Table, Table]:
        return _paths(self._network.table, losses)

    def restrict(self, support: Indices) -> "PathSearch":
        return PathSearch(self._network.restrict(support))


@kernel
def _parts(table: Table) -> tuple[Table, Table, Table, Table]:
    """Where each node's arcs start, and the arcs' tails, heads and coordinates."""
    a, arcs = 4 + table[0], table[1]
    return table[3:a], table[a : a + arcs], table[a + arcs : a + 2 * arcs], table[a + 2 * arcs :]


@kernel
def _sweep(table: Table, loss: Vector, via: Table) -> None:
    _, tails, heads, edges = _parts(table)
    distance = np.zeros(len(via))
    for arc in range(len(tails)):
        head, reach = heads[arc], distance[tails[arc]] + loss[edges[arc]]
        if via[head] < 0 or reach < distance[head]:
            distance[head], via[head] = reach, arc


@kernel
def _dijkstra(table: Table, loss: Vector, via: Table) -> None:
    starts, _, heads, edges = _parts(table)
    distance = np.empty(len(via))
    # A binary heap from index 1. A node that comes closer is pushed again.
    keys, queued = np.empty(len(heads) + 2), np.empty(len(heads) + 2, np.int32)
    node, key, size = 0, 0.0, 0
    distance[0] = 0.0
    while node != len(via) - 1:
        if key <= distance[node]:
            for arc in range(starts[node], starts[node + 1]):
                head, reach = heads[arc], key + max(loss[edges[arc]], 0.0)
                if via[head] < 0 or reach < distance[head]:
                    distance[head], via[head] = reach, arc
                    size += 1
                    hole = size
                    while hole > 1 and keys[hole >> 1] > reach:
                        keys[hole], queued[hole] = keys[hole >> 1], queued[hole >> 1]
                        hole >>= 1
                    keys[hole], queued[hole] = reach, head
        node, key = queued[1], keys[1]
        last, hole = keys[size], 1
        while 2 * hole < size:
            child = 2 * hole + (keys[2 * hole + 1] < keys[2 * hole])
            if keys[child] >= last:
                break
            keys[hole], queued[hole] = keys[child], queued[child]
            hole = child
        keys[hole], queued[hole] = last, queued[size]
        size -= 1


@kernel
def _cheapest(table: Table, loss: Vector, index: Table, value: Vector) -> int:
    _, tails, _, edges = _parts(table)
    via = np.full(table[0], -1, np.int32)
    if table[2]:
        _sweep(table, loss, via)
    else:
        _dijkstra(table, loss, via)
    node, count = len(via) - 1, 0
    while node:
        index[count], value[count] = edges[via[node]], 1.0
        node = tails[via[node]]
        count += 1
    index[:count].sort()
    return count


@kernel
def _dense_path(table: Table, loss: Vector) -> Vector:
    index, path = np.empty(table[0], np.int32), np.zeros(len(loss))
    for k in range(_cheapest(table, loss, index, np.empty(table[0]))):
        path[index[k]] = 1.0
    return path


@kernel
def _paths(table: Table, losses: Vector) -> tuple[Vector, Table, Table]:
    index, value = np.empty(len(losses) * table[0], np.int32), np.empty(table[0])
    lengths, end = np.empty(len(losses), np.int32), 0
    for k in range(len(losses)):
        lengths[k] = _cheapest(table, losses[k], index[end:], value)
        end += lengths[k]
    return np.ones(end), index[:end].copy(), lengths


@kernel
def peel(table: Table, flow: Vector) -> tuple[Table, Table, Vector]:
    """Empty `flow`, one number an arc, into paths: their CSR row starts, columns and weights."""
    starts, tails, heads, edges = _parts(table)
    depth = np.full(table[0], -1)  # How many arcs of the walk lead to a node, if it is on it.
    walk = np.empty(table[0], np.int64)
    cuts, index, weights = [0], [0][:0], [0.0][:0]
    node = length = depth[0] = 0
    while True:
        arc = starts[node] + np.argmax(flow[starts[node] : starts[node + 1]])
        if flow[arc] > NOISE:
            walk[length] = arc
            length += 1
            node = heads[arc]
            arrived = node == len(depth) - 1
            if depth[node] < 0 and not arrived:
                depth[node] = length
                continue
            keep = 0 if arrived else depth[node]  # A path, or else a cycle.
            amount = np.inf
            for k in range(keep, length):
                amount = min(amount, flow[walk[k]])
            for k in range(keep, length):
                flow[walk[k]] -= amount
            if arrived:
                for k in range(length):
                    index.append(edges[walk[k]])
                cuts.append(len(index))
                weights.append(amount)
        elif length:  # A dead end, which only rounding errors leave.
            keep = length - 1
            flow[walk[keep]] = depth[node] = -1
        else:
            break
        for k in range(keep + 1, length):
            depth[tails[walk[k]]] = -1
        node, length = tails[walk[keep]], keep
    columns = np.array(index, np.int32)
    for k in range(len(weights)):
        columns[cuts[k] : cuts[k + 1]].sort()
    return np.array(cuts, np.int32), columns, np.array(weights)
