"""Runs in the sandbox: one Python that takes a page's statements through a pipe, one by one."""


def serve() -> None:
    # Everything is local, so that the page finds no name that it did not make itself.
    import ast
    import importlib
    import os
    import pathlib
    import sys
    import traceback

    names = globals()
    del names["serve"]

    def run(expected: str, source: str) -> int:
        try:
            body = ast.parse(source, "<stdin>").body
            exec(compile(ast.Interactive(body), "<stdin>", "single"), names)
        except BaseException as error:
            if isinstance(error, SystemExit) and not error.code:
                return 0
            traceback.print_exc()
            return int(expected not in [kind.__name__ for kind in type(error).__mro__])
        return 0

    folder = pathlib.Path(os.environ["QS_PYTHON"])
    os.mkfifo(folder / "in")
    os.mkfifo(folder / "status")
    known = dict(os.environ)
    if os.fork():
        os._exit(0)
    while True:
        with (folder / "next").open("wb") as out:
            os.dup2(out.fileno(), 1)
            os.dup2(out.fileno(), 2)
        expected, _, source = (folder / "in").read_text(encoding="utf-8").partition("\n")
        (folder / "next").replace(folder / "out")
        with (folder / "status").open("w", encoding="utf-8") as status:
            # Follow what the terminal changed since the last statement.
            for entry in os.fsdecode((folder / "env").read_bytes()).split("\0")[:-1]:
                name, _, value = entry.partition("=")
                if known.get(name) != value:
                    known[name] = os.environ[name] = value
                    if name == "PWD":
                        os.chdir(value)
            importlib.invalidate_caches()
            code = run(expected, source)
            sys.stdout.flush()
            sys.stderr.flush()
            print(code, file=status)
