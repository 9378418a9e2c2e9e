"""What `eps` means, for the methods in Python and for the compiled engine alike."""

from metaround.jit import kernel


@kernel
def tolerance_of(eps: float, beta: float, worst_ratio: float) -> float:
    """`eps`, or that part of β where β is below 1. Otherwise a β of 0 might pass."""
    return eps * min(max(abs(beta), abs(worst_ratio), 1e-12), 1.0)
