"""Follow the lazy leader (Kalai and Vempala, 2002). Play

    c_t = oracle(v),    v = L_{t-1} + r,

where L_t is the total of the losses and r is noise of density μ. After the loss ℓ, keep v, and so
the decision, with the chance min(1, μ(r - ℓ) / μ(r)). Otherwise reflect: v = L_t - r.

Either way v - L_t has the density μ again. So each round has the expected cost of "frl", and the
oracle is called in only about √T of T rounds.
"""

from metaround.online.perturbed.leader import PerturbedLeader


class LazyLeader(PerturbedLeader):
    name = "fll"
    is_lazy = True
