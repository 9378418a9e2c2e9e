"""Follow the random leader (Kalai and Vempala, 2002). Draw the noise r once, and play

    c_t = oracle(L_{t-1} + r),

where L_t is the total of the losses. The noise hides which solution leads by a little, so that
losses fixed in advance cannot punish each change of leader. The expected regret grows as √T.
"""

from metaround.online.perturbed.leader import PerturbedLeader


class RandomLeader(PerturbedLeader):
    name = "frl"
