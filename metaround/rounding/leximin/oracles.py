"""Which of a problem's oracles a search can use."""

from metaround.problem import Problem, ProblemOracle


def usable_oracles(problem: Problem, sign: float) -> list[ProblemOracle]:
    """A quick and a thorough oracle for losses of this sign, 0 for mixed; or one, or none."""
    oracles = (problem.oracle(name) for name in problem.oracles)
    usable = [oracle for oracle in oracles if oracle.signed or sign == problem.sign]
    exact = [oracle for oracle in usable if oracle.exact]
    quick = [oracle for oracle in usable[:1] if not oracle.exact]
    return [*quick, *exact[:1]]
