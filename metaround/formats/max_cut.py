"""Graphs to cut, from Gset files, other graph files and tables of edges."""

from metaround.formats.graphs import read_graph
from metaround.formats.source import Source
from metaround.problems.max_cut import MaxCut


def read_max_cut(file: Source) -> MaxCut:
    return MaxCut(read_graph(file, repeats=True, more_is_better=True)[0])
