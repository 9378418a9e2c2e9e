"""The oracle "search": a compiled tabu search for cheap whole points of any polytope.

Read `walk.py` first. Its steps are in `moves.py`, `tables.py` lays out what it reads and remembers,
and `tuning.py` holds its constants. `program.py` tries whether it works on a model, and
`routine.py` makes an oracle of it, which turns to a solver where it does not.
"""
