import contextlib
import io
import tarfile

from hypothesis import given, settings
from hypothesis import strategies as st

from quickstarted.sandbox.docker import files
from quickstarted.sandbox.session.assertions import text_problem
from quickstarted.sandbox.session.output import Capture, Printed
from quickstarted.sandbox.session.supervisor import Marks
from quickstarted.task.success import ExpectOutput

NOISE = st.lists(st.sampled_from([b"a", b"\036", b"\037", b"\036ke", b"\0", b"\xff", b"\n"])).map(
    b"".join
)


@settings(derandomize=True, deadline=None)
@given(st.lists(NOISE, min_size=1, max_size=5), st.integers(1, 20))
def test_marks_and_output_come_apart_however_the_stream_is_cut(texts, size):
    stream = b"".join(text + b"\036key end %d\037" % n for n, text in enumerate(texts))
    seen = bytearray()
    marks = Marks(
        "key", seen.extend, lambda kind, payload: seen.extend(f"<{kind}{payload}>".encode())
    )
    for start in range(0, len(stream), size):
        marks.feed(stream[start : start + size])
    assert seen == b"".join(text + b"<end%d>" % n for n, text in enumerate(texts))


@settings(derandomize=True, deadline=None)
@given(st.text("aé€😀\n", max_size=200), st.integers(1, 9))
def test_a_capture_is_the_whole_text_or_its_two_ends(text, size):
    capture, data = Capture(20), text.encode()
    for start in range(0, len(data), size):
        capture.write(data[start : start + size])
    cut = f"{text[:10]}\n[... cut from {len(data)} bytes ...]\n{text[-10:]}"
    assert capture.text() == (text if len(text) <= 20 else cut)


def test_expected_text_is_found_across_every_boundary_and_not_in_a_failed_command():
    for shift in range(20):
        with contextlib.closing(Printed()) as printed:
            printed.write(b"x" * ((1 << 20) - shift) + "n\x1b[1;32méé\x1b[0mdle\r\n".encode())
            printed.begin_command()
            printed.write(b"failed")
            printed.forget_command()
            assert not text_problem(
                printed.pieces, ExpectOutput(contains=["néédle"], matches="dle$")
            )
            assert text_problem(printed.pieces, ExpectOutput(contains=["failed"]))


def test_a_workspace_copy_writes_nothing_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, link in [
            ("w/link", str(outside)),
            ("w/link/inner", "x"),
            ("w/../up", ""),
            ("w/f", ""),
        ]:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
            member.mode = 0o4777
            tar.addfile(member)
    archive.seek(0)
    files.unpack(archive, tmp_path / "copy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "outside"]
    assert not list(outside.iterdir())
    assert (tmp_path / "copy/f").stat().st_mode & 0o7777 == 0o755
