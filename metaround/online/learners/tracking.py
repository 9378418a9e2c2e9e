"""Track a best solution that changes (Kalai and Vempala, 2002, section 7).

This is "fll", restarted in phases: each sets the total of the losses to 0 and draws new noise.
Against the best sequence of solutions with k changes, the regret grows as k^(1/3) T^(2/3).
"""

from metaround.online.learners.fll import LazyLeader


class Tracker(LazyLeader):
    name = "tracking"
    default_schedule = "tracking"
