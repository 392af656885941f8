"""Runs a page's Python examples in the sandbox, under Python 3.8 or later.

A job names examples and a report file. Each promised value and each exception becomes a line of
JSON in that file. A job that names a socket runs in an interpreter which stays up for the next.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import importlib.util
import json
import linecache
import os
import re
import select
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, TextIO

_MAX_VALUE = 4000
_COROUTINE = 0x80  # inspect.CO_COROUTINE, without the time that importing inspect takes
_IDLE_SAMPLES = 8  # a tenth of a second apart
_THREADS = Path("/proc/self/task")
_printed: list[str] = []


class _Copying:
    """A stream that also keeps what is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        count = self._stream.write(text)
        _printed.append(text)
        return count

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Watching(ast.NodeTransformer):
    """Makes each statement with a promised result report its value."""

    def __init__(self, label: str, lines: list[int]) -> None:
        self._label, self._lines = label, set(lines)

    def _reporting(self, node: ast.stmt, value: ast.expr) -> ast.stmt:
        call = ast.parse(f"__qs__.end({self._label!r}, {node.lineno}, __qs__.begin())").body[0]
        for part in ast.walk(call):
            ast.copy_location(part, node)
        call.value.args.append(value)  # type: ignore[attr-defined]
        return call

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return self._reporting(node, node.value) if node.lineno in self._lines else node

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        target = node.targets[0]
        if node.lineno not in self._lines or not isinstance(target, ast.Name):
            return [node]
        name = ast.copy_location(ast.Name(target.id, ast.Load()), node)
        return [node, self._reporting(node, name)]


class _Interpreter:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._labels: set[str] = set()
        self._sources: list[str] = []
        self._loop: Any = None
        self._report = ""
        builtins.__qs__ = self  # type: ignore[attr-defined]

    def begin(self) -> int:
        return len(_printed)

    def end(self, label: str, line: int, start: int, value: object = None) -> None:
        forms = []
        with contextlib.suppress(Exception):
            forms += [repr(value)[:_MAX_VALUE], str(value)[:_MAX_VALUE]]
        printed = "".join(_printed[start:])[:_MAX_VALUE]
        self._record(label=label, line=line, printed=printed, forms=forms, empty=value is None)

    def _record(self, **fields: object) -> None:
        with Path(self._report).open("a", encoding="utf-8") as report:
            print(json.dumps(fields), file=report)

    def run(self, job: dict[str, Any]) -> int:
        self._report = job["report"]
        importlib.invalidate_caches()
        if any(each["watch"] for each in job["examples"]) and not isinstance(sys.stdout, _Copying):
            sys.stdout = _Copying(sys.stdout)  # type: ignore[assignment,unused-ignore]
        worked = [self._example(each, Path(job["report"] + ".d")) for each in job["examples"]]
        sys.stdout.flush()
        return int(not all(worked))

    def _example(self, example: dict[str, Any], folder: Path) -> bool:
        label, source = example["label"], example["source"]
        self._labels.add(label)
        linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
        self._as_script(folder, example["prelude"], source)
        _printed.clear()
        worked = self._piece({**example, "label": "<prelude>", "watch": []}, 1, example["prelude"])
        for line, text, echo in example["pieces"]:
            start = self.begin()
            worked &= self._piece(example, line, text, echo)
            if echo and line in example["watch"]:
                self.end(label, line, start)
        for line, path, keywords in example["later_uses"]:
            if path[0] in self._names and str(line) not in example["may_fail"]:
                self._look_up(label, line, path, keywords)
        for name in re.findall(r"(?m)^def (test\w*)\(\):", source) if worked else ():
            if source.count(f"{name}(") == 1:  # or the example has called it
                self._try_test(label, self._names.get(name))
        return worked

    def _look_up(self, label: str, line: int, path: list[str], keywords: list[str]) -> None:
        """Report a name that a call will ask for, if its owner surely lacks it."""
        value = self._names[path[0]]
        for name in path[1:]:
            home = type(value).__module__
            is_plain = home not in ("builtins", "__main__") and not hasattr(value, "__getattr__")
            if not (isinstance(value, type(sys)) or (is_plain and len(path) == 2)):
                return
            try:
                value = getattr(value, name)
            except Exception as error:
                self._latent(label, line, error)
                return
        for keyword in _refused(value, keywords):
            said = f"TypeError: {path[-1]}() got an unexpected keyword argument '{keyword}'"
            self._record(label=label, line=line, error=said, latent=True)

    def _try_test(self, label: str, test: Any) -> None:
        """A test that the example only defines may need anything, but not a name that is gone."""
        try:
            test()
        except BaseException as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if last.filename == label:
                self._latent(label, last.lineno or 0, error)

    def _latent(self, label: str, line: int, error: BaseException) -> None:
        if isinstance(error, AttributeError) and "NoneType" not in str(error):
            self._record(label=label, line=line, error=f"AttributeError: {error}", latent=True)

    def _as_script(self, folder: Path, prelude: str, source: str) -> None:
        """Reloaders and `inspect` read the program's file, so there has to be one."""
        self._sources += [prelude, source]
        folder.mkdir(exist_ok=True)
        (folder / "example.py").write_text(source, encoding="utf-8")
        self._names["__file__"] = str(folder / "example.py")
        sys.argv = [self._names["__file__"]]
        sys.path += [str(folder)] * ("globals()" in source)  # it may import itself by that name
        if "debug" in source or "reload" in source:
            (folder / "all.py").write_text("\n".join(self._sources), encoding="utf-8")
            sys.orig_argv = [sys.executable, str(folder / "all.py")]

    def _piece(self, example: dict[str, Any], line: int, text: str, echo: bool = False) -> bool:
        label, worked = example["label"], True
        try:
            body = ast.parse("\n" * (line - 1) + text, label).body
        except (SyntaxError, ValueError) as error:
            return self._failed(example, getattr(error, "lineno", None) or line, error)
        watching = _Watching(label, [] if echo else example["watch"])
        for statement in body:
            tree = ast.Interactive([statement]) if echo else ast.Module([statement], [])
            try:
                self._execute(watching.visit(tree), label, "single" if echo else "exec")
            except BaseException as error:
                is_exit = isinstance(error, SystemExit) and not error.code
                if is_exit or isinstance(error, KeyboardInterrupt):
                    break
                if not self._failed(example, statement.lineno, error):
                    worked = False
                    is_relative = isinstance(statement, ast.ImportFrom) and statement.level
                    if not (isinstance(error, NameError) or is_relative):  # the rest may still run
                        break
        return worked

    def _execute(self, tree: Any, label: str, mode: str) -> None:
        code = compile(tree, label, mode, self._flags, dont_inherit=True)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        result = eval(code, self._names)
        if code.co_flags & _COROUTINE:
            self._loop = self._loop or importlib.import_module("asyncio").new_event_loop()
            self._loop.run_until_complete(result)

    def _failed(self, example: dict[str, Any], line: int, error: BaseException) -> bool:
        """Report an exception, and return whether the page shows it."""
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename not in self._labels:
            trace = trace.tb_next
        sys.stdout.flush()
        if not isinstance(error, SystemExit) or not isinstance(error.code, int):
            traceback.print_exception(type(error), error, trace)
        frames = [(each.filename, each.lineno or 0) for each in traceback.extract_tb(trace)]
        own = [number for name, number in frames if name == example["label"]]
        kinds = ["", *(kind.__name__ for kind in type(error).__mro__)]
        shown = [example["may_fail"].get(str(number)) for number in [line, *own]]
        message = "".join(traceback.format_exception_only(type(error), error))
        self._record(
            label=example["label"],
            line=line,
            error=message[:_MAX_VALUE],
            frames=frames[:50],
            exits=isinstance(error, SystemExit),
            expected=any(name in kinds for name in shown),
            shown=any(shown),
            importable=self._is_importable(error),
        )
        return any(name in kinds for name in shown)

    def _is_importable(self, error: BaseException) -> bool:
        """Whether a missing name is one that a library in use offers."""
        message = str(error)
        if isinstance(error, AttributeError) and message.startswith("module '"):
            with contextlib.suppress(Exception):
                return bool(importlib.util.find_spec(".".join(message.split("'")[1:4:2])))
        if not isinstance(error, NameError):
            return False
        name = message.partition("'")[2].partition("'")[0]
        values = list(self._names.values())
        homes = {getattr(x, "__module__", None) or getattr(x, "__name__", "") for x in values}
        roots = {str(home).partition(".")[0] for home in homes} - {"builtins", "__main__"}
        offered = [vars(sys.modules[root]).get(name) for root in roots if root in sys.modules]
        return name in roots or any(map(callable, offered))


def _refused(function: Any, keywords: list[str]) -> list[str]:
    """A signature that the function only declares may be narrower than what it takes."""
    with contextlib.suppress(Exception):
        if keywords and not hasattr(function, "__signature__"):
            inspect = importlib.import_module("inspect")
            taken = inspect.signature(function, follow_wrapped=False).parameters
            if all(each.kind != each.VAR_KEYWORD for each in taken.values()):
                return [keyword for keyword in keywords if keyword not in taken]
    return []


def _open_files() -> set[str]:
    """What the sandbox's processes have open. It is far quicker to list than the TCP sockets."""
    found = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError):
            for entry in os.scandir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    found.add(os.readlink(entry.path))  # noqa: PTH115 (Python 3.8 lacks it)
    return found


def _listening() -> set[str]:
    tables = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
    rows = [row.split() for path in tables if path.exists() for row in path.read_text().split("\n")]
    return {f"socket:[{row[9]}]" for row in rows if row[3:4] == ["0A"]} & _open_files()


def _is_asleep() -> bool:
    states = (path.read_text().rpartition(")")[2].split()[0] for path in _THREADS.glob("*/stat"))
    with contextlib.suppress(OSError):
        return sum(state != "S" for state in states) <= 1  # this thread is awake
    return False


def _watch(
    job: dict[str, Any], server: socket.socket, client: socket.socket, done: threading.Event
) -> None:
    """Let the caller go on if the example only waits, and interrupt it when the next job comes."""
    idle = 0
    while not done.wait(0.1):
        idle = idle + 1 if _is_asleep() else 0
        if idle == _IDLE_SAMPLES and (job["endless"] or _listening() - job["open"]):
            _answer(client, 0)
        elif idle > _IDLE_SAMPLES:
            idle = 0
        if select.select([server], [], [], 0)[0] and not done.is_set():
            os.kill(os.getpid(), signal.SIGINT)
            done.wait(2)


def _answer(client: socket.socket, status: int) -> None:
    with contextlib.suppress(OSError):
        client.sendall(str(status).encode())
    client.close()


def _serve(server: socket.socket, interpreter: _Interpreter) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    known = dict(os.environ)
    while True:
        client, _ = server.accept()
        with client.makefile("rb") as request:
            job_file, *variables = os.fsdecode(request.read()).split("\0")
        job = json.loads(Path(job_file).read_text(encoding="utf-8"))
        job["open"] = _open_files()  # before the example starts, which may listen at once
        for variable in variables:  # follow what the terminal has changed since
            name, _, value = variable.partition("=")
            if known.get(name) != value:
                known[name] = os.environ[name] = value
                if name == "PWD":
                    os.chdir(value)
        with Path(job["report"] + ".out").open("ab") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        done = threading.Event()
        threading.Thread(target=_watch, args=(job, server, client, done), daemon=True).start()
        status = interpreter.run(job)
        done.set()
        _answer(client, status)
        if job["last"]:
            return


def _start(path: str, interpreter: _Interpreter) -> None:
    """Leave an interpreter behind that belongs to no terminal."""
    Path(path).unlink(missing_ok=True)
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    server.listen()
    if child := os.fork():
        server.close()
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            for descriptor in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            for descriptor in (8, 9, 219):  # those of the terminal's own shell
                with contextlib.suppress(OSError):
                    if os.get_inheritable(descriptor):
                        os.close(descriptor)
            _serve(server, interpreter)
    finally:
        os._exit(0)


def main(job_file: str, names: dict[str, Any]) -> None:
    """Run the job and exit or, if it names a socket, leave an interpreter listening there."""
    sys.path[0] = ""
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    names.setdefault("__name__", "__main__")
    interpreter = _Interpreter(names)
    if not job["socket"]:
        sys.exit(interpreter.run(job))
    _start(job["socket"], interpreter)
