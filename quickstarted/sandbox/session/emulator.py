"""pyte's terminal, made into an endless sheet: no row wraps, scrolls away or is cleared away."""

from __future__ import annotations

import re
from typing import Any

import pyte

_ENDLESS = 1 << 20
_FAR = re.compile(r"(?<=[\[;])\d{3,}(?=[\d;]*[A-HXdf`ae])")  # a move past the edge of the screen
_CODE = re.compile(r"\x1b\[[\d;]*\d{3}[\d;]*[A-Za-z`]")
_NO_WIDTH = re.compile("([\u200b-\u200f\u2060\ufe00-\ufe0f]+)")  # pyte drops the text after these


class _Sheet(pyte.Screen):
    def __init__(self) -> None:
        super().__init__(200, 1)
        self.columns = self.lines = _ENDLESS
        self.tabstops = set(range(8, 1000, 8))
        self._top = 0  # the row at which the screen was last cleared
        self._went_home = False  # so far, the output only ever moved relative to the cursor

    def reset(self) -> None:
        if self.lines == _ENDLESS:
            self.erase_in_display(2)
        else:
            super().reset()

    def draw(self, data: str) -> None:
        for index, piece in enumerate(_NO_WIDTH.split(data)):
            if index % 2 == 0:
                super().draw(piece)
            elif self.cursor.x:
                row, x = self.buffer[self.cursor.y], self.cursor.x - 1
                row[x] = row[x]._replace(data=row[x].data + piece)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        row, at = self.buffer[self.cursor.y], self.cursor.x
        for x in [x for x in row if (x >= at, x <= at, True)[min(how, 2)]]:
            del row[x]

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 0 and (self.cursor.y, self.cursor.x) != (self._top, 0):
            self.erase_in_line()
            for y in [y for y in self.buffer if y > self.cursor.y]:
                del self.buffer[y]
        elif how == 0 and not self._went_home:
            for y in [y for y in self.buffer if y >= self._top]:
                del self.buffer[y]
        elif how != 1:  # what was cleared has been seen, so it stays
            self._top = max((y + 1 for y, row in self.buffer.items() if row), default=0)
            self.cursor_position()

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self._went_home = self.lines == _ENDLESS
        top = self._top if self._went_home else 0
        self.cursor.y, self.cursor.x = top + (line or 1) - 1, (column or 1) - 1

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        """pyte would walk all of the sheet for these."""

    set_margins = insert_lines = delete_lines = reverse_index = alignment_display = _ignore
    insert_characters = delete_characters = set_mode = reset_mode = _ignore

    def rows(self) -> list[str]:
        filled = (y for y, row in self.buffer.items() if any(c.data.strip() for c in row.values()))
        last = max([self.cursor.y, *filled])
        rows = (self.buffer[y] for y in range(last + 1))
        return ["".join(row[x].data for x in range(max(row, default=-1) + 1)) for row in rows]


def emulate(text: str, columns: int) -> list[str]:
    text = _CODE.sub(
        lambda code: _FAR.sub(lambda n: str(min(int(n[0][:4]), columns)), code[0]), text
    )
    sheet = _Sheet()
    stream = pyte.Stream(sheet)
    for line in text.replace("\n", "\r\n").splitlines(keepends=True):
        try:
            stream.feed(line)
        except (TypeError, ValueError):  # a code with arguments that no terminal takes
            continue
    return sheet.rows()
