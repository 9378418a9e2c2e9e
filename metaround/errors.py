"""The errors that metaround raises."""


class MetaroundError(Exception):
    """The base of every error that metaround raises."""


class OracleError(MetaroundError):
    """An oracle broke its contract."""


class InfeasibleError(MetaroundError):
    """No solution meets the constraints."""
