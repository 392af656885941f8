"""report.html: one file that needs nothing else."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from quickstarted.report import wording
from quickstarted.results import Results

if TYPE_CHECKING:
    from jinja2 import Template


@dataclass(frozen=True)
class Source:
    results: Results
    directory: Path  # where its traces are


@functools.cache
def _template() -> Template:
    from jinja2 import Environment

    return Environment(autoescape=True).from_string("<!doctype html><h1>{{ headline }}</h1>")


def preload() -> None:
    """Compile the template now, while the caller waits for something else."""
    _template()


def render(sources: Sequence[Source]) -> str:
    return _template().render(headline=wording.headline(sources[-1].results))
