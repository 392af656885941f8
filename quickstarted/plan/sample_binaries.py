"""Small valid files of the binary kinds that pages often take for granted."""

from __future__ import annotations

import contextlib
import io
import struct
import zlib
from collections.abc import Callable, Mapping

_OFFICE = "http://schemas.openxmlformats.org"
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"
_OFFICE_TYPE = "application/vnd.openxmlformats-"


def _png() -> bytes:
    """A grey square."""
    header = struct.pack(">IIBBBBB", 64, 64, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress((b"\0" + b"\x80" * 192) * 64), b"IEND")
    framed = (struct.pack(f">I{len(x)}sI", len(x) - 4, x, zlib.crc32(x)) for x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _pdf() -> bytes:
    """One page with one word."""
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    drawing = "BT /F1 12 Tf 20 50 Td (Hello) Tj ET"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    )
    text, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{text}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def _zip(files: Mapping[str, str]) -> bytes:
    import zipfile  # like the other writers here, too slow to import for every plan

    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _relation(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_RELATION}/{kind}" Target="{target}"/></Relationships>'
    )


def _office(files: Mapping[str, str], types: Mapping[str, str]) -> bytes:
    """The first of the files is the document. `types` has the content type of each part."""
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{_OFFICE_TYPE}officedocument.{kind}+xml"/>'
        for name, kind in types.items()
    )
    index = (
        f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="{_OFFICE_TYPE}package.relationships+xml"/>{overrides}</Types>'
    )
    start = _relation("officeDocument", next(iter(files)))
    return _zip({"[Content_Types].xml": index, "_rels/.rels": start, **files})


def _docx() -> bytes:
    name = "word/document.xml"
    text = (
        f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main"><w:body>'
        "<w:p><w:r><w:t>Hello</w:t></w:r></w:p><w:sectPr/></w:body></w:document>"
    )
    return _office({name: text}, {name: "wordprocessingml.document.main"})


def _xlsx() -> bytes:
    book, sheet = "xl/workbook.xml", "xl/worksheets/sheet1.xml"
    space = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
    rows = "".join(
        f'<row r="{n}"><c r="A{n}" t="inlineStr"><is><t>{text}</t></is></c></row>'
        for n, text in enumerate(("name", "Ada"), 1)
    )
    files = {
        book: f'<workbook {space} xmlns:r="{_RELATION}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _relation("worksheet", "worksheets/sheet1.xml"),
        sheet: f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>",
    }
    return _office(files, {book: "spreadsheetml.sheet.main", sheet: "spreadsheetml.worksheet"})


def _wav() -> bytes:
    """A tenth of a second of silence."""
    import wave

    with wave.open(data := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return data.getvalue()


def _sqlite() -> bytes:
    import sqlite3

    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);"
            "INSERT INTO people VALUES (1, 'Ada');"
        )
        return database.serialize()


WRITERS: dict[str, Callable[[], bytes]] = {
    **dict.fromkeys(("png", "jpg", "jpeg"), _png),  # libraries go by the content
    **dict.fromkeys(("db", "sqlite"), _sqlite),
    "pdf": _pdf,
    "docx": _docx,
    "xlsx": _xlsx,
    "wav": _wav,
    "zip": lambda: _zip({"hello.txt": "Hello\n"}),
}
