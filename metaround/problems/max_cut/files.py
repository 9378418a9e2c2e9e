"""Graphs to cut, from Gset files, other graph files and tables of edges."""

from metaround.problems.graphs.files import read_graph
from metaround.problems.max_cut import MaxCut
from metaround.problems.source import Source


def read_max_cut(file: Source) -> MaxCut:
    return MaxCut(read_graph(file, repeats=True, more_is_better=True)[0])
