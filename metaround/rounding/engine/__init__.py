"""The default rounding method: entropy-regularised column generation without a solver.

Read `loop.py` first. Its steps are in `sweep.py`, `best.py` and `next_loss.py`, and what they share
is in `workspace.py`. `driver.py` runs it from Python, and `tuning.py` holds every constant.
"""
