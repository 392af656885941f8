"""Time qs and the PyPI package `quickstarted` in turns, on the same tasks and the same image.

python -m benchmarks.peer [--rounds N] [--against QS] [WORD...]

Beside them stands the floor: the task's own commands in a bare container.
With words, it runs the rows whose title has one of them.
"""

import argparse
import contextlib
import functools
import io
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from benchmarks import floor, fresh, fresh_engine
from benchmarks.timing import QS, spread, timed
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.files import archive_of
from quickstarted.sandbox.docker.images import NODE, Images
from quickstarted.sandbox.egress.authority import trusted_bundle

PEER = "quickstarted==0.6.1"
PEER_VENV = Path(".venv/peer").absolute()
IMAGE = "quickstarted-bench"
# The peer tunnels TLS, so its sandbox must itself trust what this machine trusts.
DOCKERFILE = "FROM {}\nCOPY trust.pem /\nENV PIP_CERT=/trust.pem NODE_EXTRA_CA_CERTS=/trust.pem\n"


def pip_task(requirement, check):
    return {
        "setup": ["python3 -m venv .venv"],
        "replay": [f".venv/bin/pip install '{requirement}'"],
        "success": {"script": f".venv/bin/python -c '{check}'"},
    }


def npm_task(name):
    return {"replay": [f"npm install {name}"], "success": {"script": f"node -r {name} -e 0"}}


def fastapi_task():
    """The example, with the docs on loopback."""
    task = yaml.safe_load(Path("tasks/fastapi.yaml").read_text(encoding="utf-8"))
    return {key: task[key] for key in ("setup", "replay", "success")}


TASKS = {
    "empty": {"replay": ["true"], "success": {"script": "test -d ."}},
    "flask": pip_task("flask", "import flask; flask.Flask(__name__)"),
    "django": pip_task("django", "import django.core.management"),
    "pandas": pip_task("pandas", "import pandas; pandas.DataFrame()"),
    "fastapi": fastapi_task(),
    "express": npm_task("express"),
    "fastify": npm_task("fastify"),
}
PIP = ("flask", "django", "pandas", "fastapi")
SWEEP = ["--repeat", "20", "--workers", "2"]
# title, task, flags of both, flags of ours alone
ROWS = [
    ("empty task", "empty", [], []),
    ("empty task, --repeat 20 --workers 2", "empty", SWEEP, []),
    *((f"{name}, --cold", name, [], ["--cold"]) for name in PIP),
    *((f"{name}, second time", name, [], []) for name in PIP),
    *((f"{name}, --repeat 4", name, ["--repeat", "4"], []) for name in PIP[:2]),
    *((f"{name} from npm, second time", name, [], []) for name in ("express", "fastify")),
]
FRESH_ROWS = {
    "fresh runner, ready images in a registry": {"ready": True},
    "fresh runner, built on a base with Python": {"python_base": True},
    "fresh runner, built on slim Debian": {},
}


def install_peer():
    program = PEER_VENV / "bin/quickstarted"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_VENV], check=True)
        subprocess.run([PEER_VENV / "bin/pip", "install", "-q", PEER], check=True)
    return program


@contextlib.contextmanager
def shared_image():
    """One image for both tools. It stands in for the peer's own where those are missing."""
    engine = Engine()
    images = Images(engine, print)
    files = {
        "Dockerfile": DOCKERFILE.format(images.resolve(NODE).id),
        "trust.pem": trusted_bundle(),
    }
    with archive_of({name: io.BytesIO(text.encode()) for name, text in files.items()}) as context:
        list(engine.api.build(fileobj=context, custom_context=True, tag=IMAGE, forcerm=True))
    stand_ins = [name for name in fresh.PEER_IMAGES if not images.find(name)]
    try:
        for name in stand_ins:
            engine.api.tag(IMAGE, *name.split(":"))
        yield
    finally:
        for name in [*stand_ins, IMAGE]:
            engine.api.remove_image(name, force=True)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def project():
    """A folder of the tasks, whose docs page is served on loopback."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        page = "<main><h1>Start</h1><p>Install it.</p><pre>pip install acme</pre></main>"
        (folder / "start.html").write_text(page, encoding="utf-8")
        handler = functools.partial(QuietHandler, directory=name)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            docs = {"entrypoint": f"http://127.0.0.1:{server.server_port}/start.html"}
            for task, fields in TASKS.items():
                text = yaml.safe_dump({"name": task, "goal": "Install it.", "docs": docs} | fields)
                (folder / f"{task}.yaml").write_text(text, encoding="utf-8")
            yield folder
            server.shutdown()


def arguments_for(task):
    return ["run", f"{task}.yaml", "--backend", "docker", "--rate-limit", "0"]


def print_row(title, rounds):
    """Each round has the times of qs, of the peer, of the floor, and perhaps of another qs."""

    def ratio(above, below):
        return f"{statistics.median(above) / statistics.median(below):.2f}x"

    ours, peer, bare, *others = zip(*rounds, strict=True)
    cells = [title, spread(ours), spread(peer), ratio(peer, ours), spread(bare), ratio(peer, bare)]
    for other in others:
        cells += [spread(other), ratio(other, ours)]
    print(f"| {' | '.join(cells)} |", flush=True)


def fresh_row(title, conditions, folder, rounds):
    if not fresh_engine.is_possible():
        print(f"| {title} | Not measured: it needs root and dockerd |")
        return
    with contextlib.ExitStack() as stack:
        runner = fresh.Runner(stack, **conditions)
        packages, arguments = (runner.wheel, PEER), arguments_for("flask")
        commands = floor.commands_of(TASKS["flask"], setup=True)
        verdict = functools.partial(runner.first_verdict, arguments=arguments, folder=folder)
        times, given = [], []
        for _ in range(rounds):
            times.append([*map(verdict, packages), runner.floor(commands, folder)])
            if conditions.get("python_base"):
                given.append([verdict(runner.wheel, gateway_given=True), *times[-1][1:]])
        print_row(title, times)
        if given:
            print_row("the same, with the gateway's image given", given)


@contextlib.contextmanager
def floor_of(task, flags, *, cold):
    """Yield the function that times a row's floor."""
    engine, given = Engine(), dict(zip(flags[::2], map(int, flags[1::2]), strict=True))
    prepare = floor.after_a_first_time(engine.api, IMAGE, task)
    with contextlib.nullcontext(IMAGE) if cold else prepare as image:
        yield functools.partial(
            floor.seconds,
            engine.connect,
            image,
            floor.commands_of(task, setup=cold),
            repeat=given.get("--repeat", 1),
            workers=given.get("--workers", os.cpu_count()),
        )


def warm_row(row, folder, rounds, other_qs):
    title, task, flags, own = row
    common = [*arguments_for(task), "--image", IMAGE]
    if not own:
        for program in filter(None, [QS, other_qs]):
            timed([program, *common], folder)  # the first time
    with floor_of(TASKS[task], flags, cold=bool(own)) as bare:
        turns = [
            lambda: timed([QS, *common, *flags, *own], folder),
            lambda: timed([install_peer(), *common, *flags], folder),
            bare,
            *([lambda: timed([other_qs, *common, *flags, *own], folder)] if other_qs else []),
        ]
        os.sync()
        print_row(title, [[turn() for turn in turns] for _ in range(rounds)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", metavar="QS", help="time another qs too, such as a release")
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()

    def is_wanted(title):
        return any(word in title for word in arguments.words)

    heads = ["Work", "qs", "Peer", "Peer / qs", "Floor", "Peer / floor"]
    heads += ["Other", "Other / qs"] if arguments.against else []
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    with project() as folder:
        for title, conditions in FRESH_ROWS.items():
            if is_wanted(title):
                fresh_row(title, conditions, folder, arguments.rounds)
        if rows := [row for row in ROWS if is_wanted(row[0])]:
            with shared_image():
                for row in rows:
                    warm_row(row, folder, arguments.rounds, arguments.against)


if __name__ == "__main__":
    main()
