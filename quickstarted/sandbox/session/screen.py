"""What a person sees of the bytes that programs write to a terminal."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable

from quickstarted.text import without_colour

COLUMNS, ROWS = 160, 50

_HELD = 1 << 18  # characters that wait for a redraw before they are passed on
_RECENT = 1 << 14
_REDRAWS = re.compile(r"[\r\b]|\x1b(?:\[[\d;]*[A-HJKPXdf@]|[78Mc])")
_UNSEEN = re.compile(
    r"\x1b7\x1b\[\d+;\d+[fHr][^\n]*?\x1b8"  # a status bar, such as apt's
    r"|\x1b[P_^].*?\x1b\\|\x1b\[[?>=<][0-?]*[ -/]*[@-~]|\x1b\[[0-?]*(?:[ -/]+[@-~]|[mnct])"
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-~]|\x1b[=>]|[\0\a\x0e\x0f]"
)
_LINE_END = re.compile(r"\r+\n")
_OTHER_SCREEN = re.compile(r"\x1b\[\?(?:1049|1047|47)([hl])")
_HOME = "\x1b[H"


def render(raw: str) -> list[str]:
    """The rows that this output leaves. The last is the cursor's, unless it was moved up."""
    text = _LINE_END.sub("\n", _UNSEEN.sub("", raw))
    first = _REDRAWS.search(text)
    if first is None:
        return without_colour(text).split("\n")
    from quickstarted.sandbox.session.emulator import emulate  # slow to import, and to run

    # Rows far above the first redraw, and those below the last, need no emulator.
    above = text[: first.start()].split("\n")[:-ROWS]
    start = sum(map(len, above)) + len(above)
    end = max(found.end() for found in _REDRAWS.finditer(text, first.start()))
    below = text[end:].split("\n")[ROWS:]
    end = len(text) - sum(map(len, below)) - len(below)
    return [without_colour(row) for row in (*above, *emulate(text[start:end], COLUMNS), *below)]


class Screen:
    """Holds the latest output, which may still be redrawn, and passes older text to `sink`."""

    def __init__(self, sink: Callable[[str], None]) -> None:
        self.size = 0  # of all that was fed, in characters
        self.is_full_screen = False
        self._sink = sink
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""

    def feed(self, data: bytes) -> None:
        text = self._decoder.decode(data)
        self.size += len(text)
        self._held += text
        if switches := _OTHER_SCREEN.findall(self._held[-len(text) - 8 :]):
            self.is_full_screen = switches[-1] == "h"
        if len(self._held) > _HELD:
            end = len(self._held) - _RECENT
            cut = self._held.rfind("\n", 0, end) + 1
            overwritten = 0 if cut else self._held.rfind("\r", 0, end) + 1  # of a progress bar
            if not overwritten:
                self._pass(self._held[: cut or end])
            self._held = self._held[cut or overwritten or end :]

    def flush(self) -> None:
        self._pass(self._held)
        self._held = ""

    def _pass(self, raw: str) -> None:
        if raw:
            self._sink("\n".join(render(raw)))

    def _since(self, size: int) -> str:
        return self._held[max(0, len(self._held) - min(self.size - size, _RECENT)) :]

    def rows_since(self, size: int) -> list[str]:
        """The last of what was printed since the screen had this size."""
        return render(self._since(size))

    def repaints_since(self, size: int) -> bool:
        """Whether a program draws the whole screen again and again, as `top` does."""
        return self._since(size).count(_HOME) > 2
