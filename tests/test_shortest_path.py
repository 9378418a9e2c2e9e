import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import metaround as mr

TNTP = """<NUMBER OF NODES> 4
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 4
<END OF METADATA>

~ tail head capacity length time b power ;
\t1\t2\t9\t9\t1\t0.15\t4\t;
\t2\t4\t9\t9\t0\t0.15\t4\t;
\t1\t3\t9\t9\t2.5\t0.15\t4\t;
\t3\t4\t9\t9\t2\t0.15\t4\t;
"""


@st.composite
def trips(draw):
    graph = draw(st.sampled_from([nx.DiGraph, nx.Graph, nx.MultiDiGraph, nx.MultiGraph]))()
    graph.add_nodes_from(range(6))
    graph.add_edges_from(
        draw(st.lists(st.tuples(*[st.integers(0, 5)] * 2), min_size=8, max_size=16))
    )
    assume(nx.has_path(graph, 0, 5))
    return graph, mr.ShortestPath(graph, 0, 5), np.random.default_rng(draw(st.integers(0, 99)))


def every_path(graph):
    edges = list(graph.edges)
    if not graph.is_directed():
        edges = [(*sorted(edge[:2]), *edge[2:]) for edge in edges]
    for path in nx.all_simple_edge_paths(graph, 0, 5):
        used = path if graph.is_directed() else [(*sorted(edge[:2]), *edge[2:]) for edge in path]
        yield [float(edge in used) for edge in edges]


@given(trips())
def test_oracle_relaxation_and_solutions_match_enumeration(trip):
    graph, problem, rng = trip
    paths = np.array(list(every_path(graph)))
    loss = rng.integers(-3 * problem.oracle().signed, 4, problem.n).astype(float)
    found = problem.oracle()(loss)
    assert found.tolist() in paths.tolist()
    assert found @ loss == (paths @ loss).min()
    assert problem.relaxation.minimize(loss) @ loss == pytest.approx(found @ loss)
    for c in (*paths, *abs(found - np.eye(problem.n)), np.maximum(paths[0], paths[-1])):
        assert problem.is_solution(c) == (c.tolist() in paths.tolist())


@given(trips())
def test_a_flow_splits_into_paths(trip):
    graph, problem, rng = trip
    paths = np.array(list(every_path(graph)))
    x = rng.dirichlet(np.ones(len(paths))) @ paths
    solutions, weights = problem.decompose(x)
    assert all(row in paths.tolist() for row in solutions.toarray().tolist())
    assert weights.sum() == pytest.approx(1)
    assert (weights @ solutions <= x + 1e-7).all()
    if problem.oracle().signed and graph.is_directed():
        assert weights @ solutions == pytest.approx(x)
    assert problem.decompose(x / 2) is None


def test_a_large_graph_agrees_with_networkx_and_rounds_on_a_support():
    graph, rng = nx.grid_2d_graph(15, 15).to_directed(), np.random.default_rng(0)
    problem, x = mr.ShortestPath(graph, (0, 0), (14, 9)), 0
    for loss in rng.exponential(size=(8, problem.n)):
        nx.set_edge_attributes(graph, dict(zip(problem.names, loss, strict=True)), "weight")
        path = problem.oracle()(loss)
        assert problem.route(path) == nx.shortest_path(graph, (0, 0), (14, 9), "weight")
        x = x + path / 8
    assert mr.metaround(x, problem).beta <= 1.01
    solutions, weights = problem.decompose(x + rng.normal(0, 1e-9, problem.n))
    assert (weights @ solutions <= x + 1e-6).all()  # The paths form a cycle, which is dropped.
    assert problem.is_solution(problem.oracle()(np.full(problem.n, 1e308)))


def test_bad_graphs_are_refused():
    graph = nx.DiGraph([(1, 2), (2, 3), (3, 2), (3, 4)])
    for s, t, reason in ((4, 1, "No path"), (1, 9, "target 9"), (1, "1", "both")):
        with pytest.raises(mr.MetaroundError, match=reason):
            mr.ShortestPath(graph, s, t)
    with pytest.raises(mr.MetaroundError, match="no attribute 'time'"):
        mr.ShortestPath(graph, 1, 4, weight="time")
    graph.edges[1, 2]["weight"] = 2
    with pytest.raises(mr.MetaroundError, match="'2-3' has no attribute"):
        mr.ShortestPath(graph, 1, 4)
    nx.set_edge_attributes(graph, -1, "weight")
    with pytest.raises(mr.MetaroundError, match="not negative"):
        mr.ShortestPath(graph, 1, 4)


def test_tntp_paths_avoid_zones(tmp_path):
    (path := tmp_path / "roads.txt").write_text(TNTP)
    problem = mr.read(path, source="1", target="4")
    assert problem.cost.tolist() == [1, 0, 2.5, 2]
    assert problem.route(problem.oracle()(problem.cost)) == [1, 3, 4]
    assert not problem.relaxation.contains([1, 1, 0, 0])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("LINKS> 4", "LINKS> 5", "line 3: 5 links"),
        ("LINKS> 4", "LINKS> 9999999999", "line 3.*may be"),
        ("2.5", "slow", "line 9.*'slow'"),
        ("2.5", "-1", "line 9.*negative"),
        ("\t9\t0\t0.15\t4", "", "line 8.*needs"),
        ("\t3\t4", "\t3.5\t4", "line 10.*whole"),
    ],
)
def test_damaged_tntp_files_name_the_line(tmp_path, old, new, reason):
    (path := tmp_path / "roads.tntp").write_text(TNTP.replace(old, new))
    with pytest.raises(mr.MetaroundError, match=reason):
        mr.read(path, source=1, target=4)


def test_a_table_of_edges_leads_one_way_unless_told(tmp_path):
    (path := tmp_path / "roads.csv").write_text("from,to,cost\n007,b,1\nc,b,1\n007,c,5\n")
    for options, route in (({}, ["007", "c"]), ({"undirected": True}, ["007", "b", "c"])):
        problem = mr.read(path, source="007", target="c", **options)
        assert problem.route(problem.oracle()(problem.cost)) == route


@pytest.mark.parametrize(("name", "zones"), [("Anaheim", 38), ("ChicagoSketch", 0)])
def test_public_networks_agree_with_networkx(data, name, zones):
    problem = mr.read(data / "networks" / f"{name}_net.tntp", source=1, target=30)
    graph = nx.DiGraph()
    for (u, v), time in zip(problem.names, problem.cost, strict=True):
        if u == 1 or u > zones:
            graph.add_edge(u, v, weight=time)
    shortest = nx.shortest_path_length(graph, 1, 30, "weight")
    assert problem.oracle()(problem.cost) @ problem.cost == pytest.approx(shortest)


@pytest.mark.parametrize("values", [[0.0], [0, 0, 1], [0, 1e-17, 0.1, 0.2, 0.3]])
def test_free_cycles_and_ties_leave_a_simple_shortest_path(values):
    graph, rng = nx.grid_2d_graph(5, 5).to_directed(), np.random.default_rng(0)
    problem = mr.ShortestPath(graph, (1, 0), (3, 4))
    for loss in rng.choice(values, (300, problem.n)):
        nx.set_edge_attributes(graph, dict(zip(problem.names, loss, strict=True)), "weight")
        path = problem.oracle()(loss)
        assert problem.is_solution(path)
        assert path @ loss == pytest.approx(nx.dijkstra_path_length(graph, (1, 0), (3, 4)))
