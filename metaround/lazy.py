"""Attributes that are computed on first use, and are safe to fork."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):
    """`functools.cached_property` as Python 3.12 has it: without a lock.

    In Python 3.11 all the instances of a class share one. A child that is forked while another
    thread holds it waits for ever.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
