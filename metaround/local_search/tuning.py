"""Every constant of the search, with what it buys. They were fitted on `benchmarks/_models.py`.

None of them affects whether an answer is a solution. Import them by name: kernels freeze their
values, and the cache sees only those that are imported.
"""


# How long a walk is.

STEPS, STEPS_PER_MOVE = 60, 0.3
"""The usual length of a walk: so many steps, and so many more for each move on offer."""

FIRST_PART, CALLS_PER_LENGTH, LONGEST = 0.35, 300, 6
"""The engine's first walks are this part of the usual length. They grow by a usual length in so
many calls, up to so many lengths. Short walks get near the best β soonest, and long ones find its
last percent."""

MOST_STEPS, MOST_ENTRIES = 1500, 10_000_000
"""No length is above the first, or visits many more entries. So a walk ends within some 0.1 s."""

OVERTIME = 4
"""A walk goes on until it is at a solution, or its work would be lost. But it takes at most this
times its length."""

WALKS_IF_PRICING, WALKS_IF_ASKED = 8, 48
"""The engine takes one walk for a call. A call that follows an LP can afford more, and a user's
call needs more, as its loss may be nothing like the last."""

# The fines for broken rows.

FINE_GROWTH = 0.065
"""The part by which a broken row's fine grows in a step. Higher fines lead back to a solution."""

LEAST_GROWTH = 0.008
"""It also grows by this much of a typical cost, so that a fine that has faded soon counts again."""

FINE_FADING = 1.05
"""Each step that ends at a solution divides all fines by this, so the walk keeps to the border."""

HIGHEST_FINE = 1e4
"""The most that a walk leaves to the next, in typical costs. More would take long to fade."""

AMNESTY_EVERY, FINE_AFTER_AMNESTY = 8, 0.5
"""After one walk in so many, no fine stays above this. Among tight equations fines grow faster than
they fade, until costs no longer count."""

FINED_AT_ONCE = 4
"""The most rows whose fines grow in one step. It keeps steps quick, and lets a walk in a large
model stay longer among broken rows, which buys a percent or two of β."""

# What keeps a walk from going in circles.

LONGEST_REST = 4
"""A variable that has moved rests for a random number of steps, up to this. In a model of a few
variables it rests less, or none would be left to move."""

REMEMBERED, REMEMBERED_ENTRIES = 128, 65_536
"""The latest solutions that are kept as starting points: so many, but in about so much memory."""

RANDOM_EVERY = 3
"""One walk in so many starts from a random one of those, and not the cheapest, to get elsewhere."""

STRIDE_FACTOR, LONGEST_STRIDE = 4, 4**12
"""A general integer moves by 1, 4, 16 and so on, so that it crosses a wide range in few steps."""

# The search as an oracle.

TRIAL_WALKS, TRIAL_SUCCESSES = 24, 2
"""A new search takes up to so many walks at random losses. If fewer than so many improve on their
start, it cannot move in this model, and diving takes its place."""

TRIAL_MARGIN = 0.02
"""So does diving if, among continuous quantities, its answer is cheaper by more than this part."""

LARGE_NETWORK = 600
"""From so many variables on, diving also takes its place in an assignment or a flow."""

SMALL_ENOUGH_TO_DIVE = 2000
"""Where a node of the solver takes less work, a proof that has run out ends with a dive."""

WALKS_TO_A_FIRST_SOLUTION = 12
"""After so many, a solver is asked for the first solution."""

DENSE = 5
"""A row with so many entries for each block of 32 that it touches is quicker to treat by blocks."""
