"""Every constant of the default method, with what it buys.

None of them affects the guarantee. They decide how soon β falls, and how far. They were fitted on
the covers that `benchmarks/_covers.py` names as tuned on, and `benchmarks/tuning.py` measures what
happens without each. Many matter less there than chance does: their text says what they are for.
Below, k is the number of oracle calls so far, and n that of coordinates.

Import them by name. Kernels freeze their values, and the cache sees only those that are imported.
"""

# How η grows. The plan is η·β = ETA_START + ETA_GROWTH · k^ETA_POWER.

ETA_START = 0.6
"""η·β at the first call. It buys a lower β online, where a round has few calls."""

ETA_GROWTH = 0.22
"""How fast η grows. Only a high η singles out the worst ratios, and it buys some percent of β."""

ETA_POWER = 0.8
"""Below 1, so that η grows more slowly later, when sweeps need longer to catch up with it."""

ETA_CEILING = 200.0
"""η·β levels off here. Steps shrink as 1 / η, so this keeps them from vanishing in a long run."""

# Noise. While the oracle keeps finding much better solutions, the lottery is far from its optimum.
# Its highest ratios are then mostly chance, and a loss that followed them would mislead greedy.

ADVANTAGE_MEMORY = 30.0
"""Over about so many calls, the engine averages how much better the answers are. Taken
from one call alone, the noise would hold a large point at a worse β."""

NOISE_FROM = 300.0
"""The calls from which that counts as noise. Earlier, good answers are to be expected."""

NOISE_SLOWS_ETA = 0.6
"""How strongly noise holds η back. It is for large points inside the relaxation."""

NOISE_SLOWS_BIAS = 12.0
"""The step of the bias is halved when noise times k reaches this. That saves calls on them."""

# The bias, which remembers the coordinates whose ratio stays high.

BIAS_STEP = 0.6
"""The part of η · mean / x that a round adds to the bias. The bias evens out the ratios at a
low η, which saves up to half of the calls."""

BIAS_FADING = 0.2
"""The step shrinks as k to minus this power, so that the bias settles."""

BIAS_MEMORY = 0.992
"""The part of the bias that a round keeps. It forgets what held only for the early lotteries."""

BIAS_RANGE = 2.0
"""No bias is further than this below the highest, so a neglected coordinate can soon come back."""

BIAS_WIDENING = 25.0
"""The range grows by 1 in so many calls without progress, to single out a bottleneck."""

# The loss that the oracle is sent.

EVEN_PART = 0.11
"""The part of a loss that is spread evenly. Without it, greedy wastes sets that are nearly free."""

LEAST_EVEN_PART = 0.003
"""That part in a sharp or an averaged loss. It keeps the oracle from where x is tiny."""

SHARP_EVERY = 4
"""One loss in so many is sharp. It finds solutions that the even part would hide."""

AVERAGED_EVERY = 8
"""Until the guarantee is earned, one loss in so many is the average of the recent ones. Its answer
raises the worst ratio most, and so earns the guarantee sooner."""

FIRST_AVERAGED = 5
"""The call after which the first averaged loss is sent. It must not fall on a sharp one."""

AVERAGE_RECENCY = 6.0
"""The newest loss has this over k + 1 of that average, so that the poor early losses fade."""

# Sweeps.

SWEEPS_IF_COMPILED, SWEEPS_IF_PYTHON, SWEEPS_IF_COSTLY = 1, 3, 8
"""Sweeps for each call. The dearer the oracle, the more it pays to save calls by sweeping."""

SWEEPS_IF_SEARCHING = 2
"""A call of the search costs several of greedy's. The second sweep saves a tenth of the time."""

LEAST_GAIN = 0.27
"""Steps that gain less than this part of a new solution's gain are skipped. That saves time."""

GAIN_MEMORY = 10.0
"""A new solution's gain is averaged over about so many calls, so one odd answer skips no sweep."""

PATIENCE = 20
"""A solution that was useless in so many sweeps in a row is left out. That keeps sweeps short."""

OVERSHOOT = 1.15
"""Steps are this many times Newton's. A little past it, they converge sooner."""

LARGEST_STEP = 1.5
"""The most by which one step may change an exponent. Further out, Newton's model is wrong."""

NEAR_TOP = 4.0
"""An exponent further than this below the highest may change by more, in proportion. Otherwise a
tiny entry of x would cap the steps of all solutions that use it."""

REFRESH_EVERY = 8
"""Steps after which the softmax is worked out afresh, before its estimate drifts."""

VISITED_ENTRIES = 40_000
"""About the most entries that a sweep visits. In a larger pool, solutions take turns."""

ALWAYS_VISITED = 8
"""So many of the newest solutions never wait for their turn, as they have the most to give.
It shows only on huge points, where a turn comes rarely. At n = 100,000 it buys a tenth of β."""

# Averaging the working lotteries, which circle the optimum.

SHORTEST_WINDOW = 40
"""The average starts afresh after at least so many calls. It is often better than any of them."""

WINDOW_DIVISOR = 4
"""Later it runs for k over this many calls, as the circles get slower."""

# When to stop. With the guarantee earned, a run ends when β has levelled off, or has stalled.
# It levels off when it has found its optimum, and stalls when it only creeps on.

DROP_PART = 0.15
"""β drops when it falls by this part of `eps`, relatively."""

LEVEL_FACTOR = 1.75
"""β has levelled off at this many times the calls of its last drop, plus the wait below. At an easy
point that saves three calls in four."""

LEVEL_WAIT = 15
"""That wait, in calls. The first lotteries are too few to judge by."""

PROGRESS_PART = 0.25
"""β makes progress when it falls by this part of `eps`, relatively. Less is not worth the calls."""

PROGRESS_DOUBLING = 1000.0
"""That bar doubles by this call and keeps rising, as a heuristic yields a little more for ever."""

STALL_FACTOR = 2
"""A run has stalled at this many times the calls of its last progress, plus its wait."""

WAIT_IF_COMPILED, WAIT_IF_PYTHON, WAIT_IF_COSTLY = 800, 400, 100
"""The wait, in calls. It buys the last part of a percent of β, where calls are cheap."""

WAIT_PER_COORDINATE = 8
"""The wait is at most this times n, since small points have less left to find."""

POLISHING_BUDGET = 15_000_000
"""From this k·n on, the guarantee is enough to stop. That bounds the time on huge points."""

STALLS_BEFORE_LP = 4
"""A run that cannot earn its guarantee hands over to the LP after so many stalls."""

COORDINATES_PER_STALL = 100
"""It waits one stall more for every so many coordinates, as a larger LP is slower."""

FINEST_EPS = 1e-3
"""For more digits than this, an LP is quicker than the engine."""

ENTRIES_BETWEEN_REPORTS = 3_000_000
"""The compiled loop returns to Python after about this much work, for the clock and Ctrl-C."""

ENTRIES_PER_ROUND = 100
"""What a round counts towards that at least, so that it also returns in time on a tiny problem."""

# Online, where each point is rounded from the last one's pool.

WARM_HEAD_START = 15
"""η starts as if so many calls had been made, as the last lottery is close. It buys much of β."""

WARM_SWEEPS = 2
"""Sweeps for each call. The second lets the lottery follow the point a little more closely."""

WARM_WAIT = 100
"""The wait, in calls. It is short, as the next round goes on from the same pool."""

WARM_PROGRESS = 0.002
"""The part by which β must fall to count as progress. It does not shrink with the round's eps."""

# Where `auto` uses the LP.

SMALL = 40
"""Below this n an LP is cheap, and gives the exact optimum over the pool."""

SMALL_IF_EXACT = 400
"""Below this n the LP alone asks a costly exact oracle, whose work smooth losses make harder."""

CALLS_BEFORE_LP = 6
"""Where an LP follows and the oracle is not compiled, the engine makes only this times n calls."""

# Saving the calls of a user's function, or of an oracle that is declared costly.

LP_ROUNDS = 170
"""The LP goes first for so many rounds. If it needs more, the engine mostly needs fewer calls."""

LP_ROWS = 25_000
"""It gets at most this over n rounds, as its own time grows with n."""

FEWEST_LP_ROUNDS = 20
"""But it gets so many at any n, which is enough where only a few coordinates are fractional."""

HARD_COVER, HARD_PACKING = 40, 100
"""After those rounds, a point of at least this n may count as hard. Packings are easier."""

DISTINCT_PART = 1 / 3
"""It must have this times n different entries. Points of halves and thirds are easy for the LP."""

HARD_GAP = 0.25
"""And β must still be this part away from the worst ratio."""

LP_CALLS_DIVISOR = 12
"""At a hard point the engine makes at most n² over this many calls. The LP would make more."""

LP_LEVEL_WAIT = 30
"""The wait before the LP's β has levelled off. It is longer, as that β falls by fits and starts."""

SHORTEST_STINT = 25
"""The engine then makes at least so many calls before each LP."""

STINT_GROWTH = 0.5
"""Later a stint has this part of the calls of those before it, as β falls ever more slowly."""

STINT_HEAD_START = 60
"""η starts as if so many calls had been made before the first stint, as the lottery is good."""

STINT_GAIN = 0.5
"""A stint that lowers β by less than this part of `eps`, relatively, is the last."""

FAR_HIT_RATE = 0.8
"""If this part of the LP's calls could lower β, it was still far from its end."""

CALLS_IF_FAR = 100
"""The stints then make at least so many calls, or as many as the LP had rounds if that is less. A
poor one is likely to be bad luck."""

LARGEST_LP = 150_000
"""Once n times the pool's size reaches this, the engine goes on alone."""
