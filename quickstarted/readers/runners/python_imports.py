"""Prints the statements that import some names from a page's packages, under Python 3.8 or later.

The arguments are the packages and the names, each joined by commas. A name that the example calls
ends in `(`.
"""

import builtins
import contextlib
import importlib
import io
import re
import sys

sys.path[0] = ""
names = [name for name in sys.argv[2].split(",") if not hasattr(builtins, name.rstrip("("))]
for package in sys.argv[1].split(","):
    own = re.sub(r"^python-|-py(thon)?$", "", package).replace("-", "_")
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            module = importlib.import_module(own)
    except Exception:
        continue
    for used in names:
        name = used.rstrip("(")
        if name == own and used == name:
            print(f"import {own}")
        elif callable(getattr(module, name, None)):
            print(f"from {own} import {name}")
