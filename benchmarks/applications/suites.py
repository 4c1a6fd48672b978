"""The applications of the benchmark."""

from typing import Any

from . import phpmyadmin
from .task import Suite

SUITES: list[Suite[Any]] = [
    phpmyadmin.SUITE,
]
