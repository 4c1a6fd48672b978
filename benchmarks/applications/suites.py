"""The applications of the benchmark."""

from typing import Any

from . import gitea, jupyterlab, nodered, phpmyadmin, streamlit, wagtail
from .task import Suite

SUITES: list[Suite[Any]] = [
    phpmyadmin.SUITE,
    gitea.SUITE,
    wagtail.SUITE,
    jupyterlab.SUITE,
    nodered.SUITE,
    streamlit.SUITE,
]
