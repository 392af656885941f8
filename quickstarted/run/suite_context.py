"""What all the attempts of a suite share."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from quickstarted.docs.service import DocsService
from quickstarted.readers.reader import Reader
from quickstarted.sandbox.base import Backend


@dataclass(frozen=True, kw_only=True)
class SuiteContext:
    backend: Backend
    docs: DocsService
    reader: Reader
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    repeated: bool = False
    probe_affordances: bool = False
    stopping: threading.Event = field(default_factory=threading.Event)
