"""The applications of the benchmark."""

from typing import Any

from . import gitea, jupyterlab, nodered, phpmyadmin, roundcube, streamlit, wagtail, wordpress
from .task import Suite

SUITES: list[Suite[Any]] = [
    phpmyadmin.SUITE,
    roundcube.SUITE,
    wordpress.SUITE,
    gitea.SUITE,
    wagtail.SUITE,
    jupyterlab.SUITE,
    nodered.SUITE,
    streamlit.SUITE,
]
