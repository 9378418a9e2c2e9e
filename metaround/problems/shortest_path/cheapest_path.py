"""Compiled searches in a network: the cheapest path, and the paths that make up a flow."""

import numpy as np

from metaround.arrays import NOISE, Indices, Vector
from metaround.clock import interruptible
from metaround.jit import kernel
from metaround.oracle import Compiled, Routine
from metaround.problems.kernels import Int32s
from metaround.problems.shortest_path.network import Network

_UNSEEN, _START = -1, -2


class PathSearch(Routine):
    """Dijkstra's algorithm from both ends, or one pass over the arcs if there is no cycle."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @property
    def compiled(self) -> Compiled:  # type: ignore[override]
        return Compiled(_cheapest, self._network.table)

    def __call__(self, loss: Vector, /) -> Vector:
        return _dense_path(self._network.table, loss)

    def many(self, losses: Vector) -> tuple[Vector, Int32s, Int32s]:
        return _paths(self._network.table, losses)

    def restrict(self, support: Indices) -> "PathSearch":
        return PathSearch(self._network.restrict(support))


@kernel
def _parts(table: Int32s) -> tuple[Int32s, Int32s, Int32s, Int32s]:
    """Where each node's arcs start, and the arcs' tails, heads and coordinates."""
    a, arcs = 4 + 2 * table[0], table[1]
    return table[3:a], table[a : a + arcs], table[a + arcs : a + 2 * arcs], table[a + 2 * arcs :]


@kernel
def _sweep(table: Int32s, loss: Vector, via: Int32s) -> int:
    _, tails, heads, edges = _parts(table)
    distance = np.zeros(table[0])
    for arc in range(len(tails) // 2):
        head, reach = heads[arc], distance[tails[arc]] + loss[edges[arc]]
        if via[head] == _UNSEEN or reach < distance[head]:
            distance[head], via[head] = reach, arc
    return len(distance) - 1


@kernel
def _dijkstra(table: Int32s, loss: Vector, via: Int32s) -> int:
    """Search the network and its reverse in turn, and return the node where they best meet."""
    starts, _, heads, edges = _parts(table)
    size, room = len(via) // 2, len(heads) // 2 + 2
    distance, lengths = np.empty(2 * size), np.ones(2, np.int64)
    # A binary heap for each direction, from index 1. A node that comes closer is pushed again.
    keys, queued = np.empty((2, room)), np.empty((2, room), np.int32)
    distance[0] = distance[-1] = keys[0, 1] = keys[1, 1] = 0.0
    queued[0, 1], queued[1, 1] = 0, 2 * size - 1
    meeting, best = -1, np.inf
    while lengths[0] and lengths[1] and (meeting < 0 or keys[0, 1] + keys[1, 1] < best):
        side = np.int64(lengths[1] < lengths[0])
        node, key, length = queued[side, 1], keys[side, 1], lengths[side]
        last, hole = keys[side, length], 1
        while 2 * hole < length:
            child = 2 * hole + (keys[side, 2 * hole + 1] < keys[side, 2 * hole])
            if keys[side, child] >= last:
                break
            keys[side, hole], queued[side, hole] = keys[side, child], queued[side, child]
            hole = child
        keys[side, hole], queued[side, hole] = last, queued[side, length]
        length -= 1
        for arc in range(starts[node], starts[node + (key <= distance[node])]):  # None if stale.
            head, reach = heads[arc], key + max(loss[edges[arc]], 0.0)
            if via[head] != _UNSEEN and reach >= distance[head]:
                continue
            distance[head], via[head] = reach, arc
            twin = head + size - 2 * size * side
            if via[twin] != _UNSEEN and (meeting < 0 or reach + distance[twin] < best):
                meeting, best = min(head, twin), reach + distance[twin]
            length += 1
            hole = length
            while hole > 1 and keys[side, hole >> 1] > reach:
                keys[side, hole], queued[side, hole] = (
                    keys[side, hole >> 1],
                    queued[side, hole >> 1],
                )
                hole >>= 1
            keys[side, hole], queued[side, hole] = reach, head
        lengths[side] = length
    return meeting


@kernel
def _cheapest(table: Int32s, loss: Vector, index: Int32s, value: Vector) -> int:
    _, tails, _, edges = _parts(table)
    via, count = np.full(2 * table[0], _UNSEEN, np.int32), 0  # The arc that reached each node.
    via[0] = via[-1] = _START
    meeting = _sweep(table, loss, via) if table[2] else _dijkstra(table, loss, via)
    for node in (meeting, meeting + len(via) // 2):
        while via[node] != _START:
            index[count], value[count] = edges[via[node]], 1.0
            node = tails[via[node]]
            count += 1
    index[:count].sort()
    return count


@kernel
def _dense_path(table: Int32s, loss: Vector) -> Vector:
    index, path = np.empty(table[0], np.int32), np.zeros(len(loss))
    for k in range(_cheapest(table, loss, index, np.empty(table[0]))):
        path[index[k]] = 1.0
    return path


@interruptible
@kernel
def _paths(table: Int32s, losses: Vector) -> tuple[Vector, Int32s, Int32s]:
    index, value = np.empty(len(losses) * table[0], np.int32), np.empty(table[0])
    lengths, end = np.empty(len(losses), np.int32), 0
    for k in range(len(losses)):
        lengths[k] = _cheapest(table, losses[k], index[end:], value)
        end += lengths[k]
    return np.ones(end), index[:end].copy(), lengths


@interruptible
@kernel
def peel(table: Int32s, flow: Vector) -> tuple[Int32s, Int32s, Vector]:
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
