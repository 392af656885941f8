# Each page runs with no task file. `gap` is text on the line that must be blamed, `untested` is
# text in the reason of an inconclusive run, and a page with neither must pass.

later-blocks-see-earlier-names-and-nothing-runs-twice:
  coverage: Ran 3 of 3 blocks, compared 2 outputs.
  page: |
    ```python
    log = open("log", "a", buffering=1)
    print("once", file=log)
    ```
    ```sh
    cat log
    ```
    ```python
    print(log.name)  # => log
    open("log").read()  # 'once\n'
    ```
a-function-is-blamed-where-it-is-defined:
  gap: textwrap.unindent
  page: |
    ```python
    import textwrap
    def tidy(text):
        return textwrap.unindent(text)
    ```
    ```python
    print(tidy(" a"))
    ```
every-independent-example-is-reported:
  gap: math.root
  other_gaps: [statistics.average]
  page: |
    ```python
    import math
    side = math.root(4)
    ```
    ```python
    print(side.nonsense)
    ```
    ```python
    import statistics
    print(statistics.average([1]))
    ```
top-level-await:
  gap: "#> late"
  page: |
    ```python
    import asyncio
    word = await asyncio.sleep(0, "later")
    print(word)
    #> late
    ```
a-first-example-lacks-an-import:
  gap: os.getcwd
  page: |
    ```python
    import json
    print(json.dumps(os.getcwd()))
    ```
a-first-example-that-needs-the-readers-data:
  untested: "`orders`"
  paste: "<!-- qs: prelude orders = VALUE -->"
  page: |
    ```python
    import json
    print(json.dumps(orders))
    ```
a-fragment-still-shows-a-missing-function:
  gap: json.to_text
  page: |
    ```python
    import json
    print(json.dumps(1))
    ```
    ```python
    json.dumps(orders)
    json.to_text(orders)
    ```
a-later-example-reads-the-readers-file:
  coverage: Ran 1 of 2 blocks, compared 0 outputs; 1 fragment not tested.
  page: |
    ```python
    import csv
    print(list(csv.reader(["a,b"])))
    ```
    ```python
    print(list(csv.reader(open("sales.bin"))))
    ```
a-value-from-another-section-proves-nothing:
  page: |
    ## Numbers
    ```python
    result = int("3")
    ```
    ```python
    print("done")
    ```
    ## Matches
    ```python
    print(result.group(1))
    ```
an-error-that-a-comment-announces:
  gap: "# => 8"
  page: |
    ```python
    int("seven")  # raises ValueError
    int("7")  # => 8
    ```
an-error-that-is-caught-and-printed:
  gap: json.parse
  page: |
    ```python
    import json
    try:
        json.parse("1")
    except Exception as error:
        print(repr(error))
    ```
only-the-exception-shown-is-allowed:
  gap: 1 / 0
  page: |
    ```pycon
    >>> {}["a"]
    Traceback (most recent call last):
      ...
    KeyError: 'a'
    >>> 1 / 0
    Traceback (most recent call last):
    KeyError: 'a'
    ```
sessions-as-people-write-them:
  coverage: Ran 3 of 3 blocks, compared 4 outputs.
  page: |
    ```pycon
    Python 3.13.0 on linux
    >>> sum([
        1,
        2,
    ])
    3
    >>> for n in [3]:
    >>>     n
    3
    ```
    ```console
    $ python
    >>> n * 2
    6
    >>> exit()
    ```
    ```ipython
    In [1]: n + 1
    Out[1]: 4
    ```
a-session-follows-the-terminal:
  page: |
    ```pycon
    >>> import os
    ```
    ```sh
    mkdir app && cd app
    echo 'SIZE = 1' > made.py
    export WHO=me
    ```
    ```pycon
    >>> import made
    >>> assert (made.SIZE, os.getenv("WHO")) == (1, "me")
    ```
a-value-that-changes-with-each-run:
  compared: 1
  page: |
    ```python
    import secrets
    secrets.token_urlsafe(6)  # => 'Drmhze6E'
    ```
a-value-in-another-form-is-friction:
  friction: "{'a': 1}"
  page: |
    ```pycon
    >>> dict(a=1, b=2)
    {'a': 1}
    ```
output-below-an-example:
  gap: "mean: 3"
  page: |
    ```python
    print("count: 2")
    print("mean:", (1 + 3) // 2)
    ```
    Output:
    ```
    count: 2
    mean: 3
    ```
output-that-is-only-like-this:
  page: |
    ```python
    print("mean: 2")
    ```
    You will see something like:
    ```
    mean: 3
    ```
an-example-starts-a-server:
  page: |
    ```python
    from http.server import HTTPServer, SimpleHTTPRequestHandler
    server = HTTPServer(("", 8123), SimpleHTTPRequestHandler)
    ```
    ```python
    server.serve_forever()
    ```
    Visit http://localhost:8123/ to see the files.
an-example-that-never-ends:
  page: |
    ```python
    import time
    while True:
        print("tick", flush=True)
        time.sleep(1)
    ```
an-example-needs-a-host:
  untested: api.acme.test
  page: |
    ```python
    from urllib.request import urlopen
    urlopen("https://api.acme.test/")
    ```
sphinx-sets-the-examples-up:
  file: page.rst
  gap: "17"
  page: |
    .. testsetup::

       from math import gcd

    .. doctest::

       >>> gcd(32, 48)
       17
an-unlabelled-block-goes-on-from-the-last:
  gap: shlex.unsplit
  page: |
    Import it:

        import shlex

    Then:

        print(shlex.unsplit(["a"]))
the-standard-library-is-not-what-the-page-is-about:
  untested: "`rows`"
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    print(len("by hand"))
    ```
    ```python
    import tabulate
    tabulate.tabulate(rows)
    ```
the-page-names-its-package-and-has-no-install:
  assumes: pip install tabulate
  page: |
    # Tabulate
    ```python
    import tabulate
    print(tabulate.tabulate([[1]]))
    ```
an-import-alone-names-no-package:
  untested: acme_private
  page: |
    # Start
    ```python
    import acme_private
    acme_private.go()
    ```
a-function-that-nothing-calls-yet:
  gap: json.encode
  page: |
    ```python
    import atexit, json
    def report():
        return json.encode({})
    print(report.__name__)
    ```
a-later-value-depends-on-a-setting:
  friction: "# => '3000'"
  page: |
    ## Start
    ```python
    print(1)
    ```
    ## Settings
    ```python
    from os import getenv
    # export PORT=3000
    getenv("PORT", "80")  # => '3000'
    ```
the-package-is-never-imported:
  gap: tabulate([[1]])
  page: |
    ```sh
    pip install tabulate
    ```
    ```pycon
    >>> tabulate([[1]])
    ```
a-first-example-lacks-a-bracket:
  gap: print(json
  page: |
    ```python
    import json
    print(json.dumps([1])
    ```
a-session-with-one-arrow:
  gap: "5.0"
  page: |
    ```console
    > import math
    > math.sqrt(16)
    5.0
    ```
code-that-a-tool-works-on-is-no-example:
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from shop_models import Order, Customer, Invoice
    print("a sample")
    ```
    ```sh
    echo a b | tabulate
    ```
a-first-example-has-no-break-spaces:
  gap: json
  page: "```python\nimport\u00a0json\nprint(1)\n```\n"
an-example-opens-the-readers-file:
  gap: csv.Reader
  page: |
    ```python
    import csv
    with open("people.csv") as file:
        print(list(csv.Reader(file)))
    ```
an-unlabelled-block-defines-what-the-first-example-uses:
  compared: 1
  page: |
    Take this text:

        text = "a b"

    ```python
    import shlex
    shlex.split(text)  # ['a', 'b']
    ```
a-date-that-follows-the-calendar:
  page: |
    ```pycon
    >>> import time
    >>> time.strftime("Year %Y")
    'Year 2015'
    ```
a-value-called-version-is-compared:
  gap: "6"
  page: |
    ```pycon
    >>> import ipaddress
    >>> ipaddress.ip_address(1).version
    6
    ```
a-library-lacks-a-name-of-its-own:
  page: |
    ```python
    import argparse
    print(len("a"))
    ```
    ## Usage texts
    ```python
    argparse.ArgumentParser.format_usage(argparse.Namespace())
    ```
a-function-will-call-a-method-that-is-gone:
  gap: get_logger
  page: |
    ```python
    import logging
    log = logging.getLogger("a")
    def handle():
        log.get_logger()
    ```
a-test-reads-an-attribute-that-is-gone:
  gap: was_called
  page: |
    ```python
    import threading
    print(len("a"))
    def test_event():
        event = threading.Event()
        assert event.was_called
    ```
the-start-of-a-sketch-is-broken:
  gap: parse
  page: |
    ```python
    import json
    rows = json.parse("[]")
    for each row in rows: do something
    ```
output-stands-a-line-below-its-print:
  gap: Hello, Grace
  page: |
    ```python
    print("Hello, Ada")

    # Hello, Grace
    ```
a-path-of-the-readers-does-not-exist:
  untested: does not supply
  page: |
    ```python
    import sqlite3
    raise OSError("cannot lock " + "/some/folder/a.db")
    ```
a-later-example-takes-a-submodule-for-granted:
  page: |
    ```python
    import logging
    logging.getLogger("a")
    ```
    ```python
    logging.config.dictConfig({"version": 1})
    ```
a-page-that-writes-values-literally-shows-another-shape:
  gap: "'a': 1"
  page: |
    ```pycon
    >>> dict(a=1)
    {'value': {'a': 1}, 'done': True, 'left': 0}
    >>> dict(b=2)
    {'b': 2}
    >>> dict(c=3)
    {'c': 3}
    ```
a-value-has-another-type-than-the-page-shows:
  gap: Ratio(1, 2)
  page: |
    ```pycon
    >>> from fractions import Fraction
    >>> Fraction(2, 4)
    Ratio(1, 2)
    >>> 1 + 1
    2
    >>> 2 + 2
    4
    ```
a-comment-without-words-is-no-remark:
  gap: 0 + 2i
  page: |
    ```python
    print(complex(0, 2))  # 0 + 2i
    print(1 + 1)  # 2
    print(2 + 2)  # 4
    ```
an-example-is-a-command-line-program:
  page: |
    ```sh
    pip install click
    ```
    ```python
    import click

    @click.command()
    @click.argument("name")
    def hello(name):
        print(name)

    hello()
    ```
an-example-is-a-test:
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate

    def test_rows():
        assert tabulate([["a"]])
    ```
a-library-fails-on-a-folder-that-is-the-readers:
  untested: ./photos
  page: |
    ```python
    import shutil, subprocess
    shutil.unpack_archive("./photos")
    ```
the-only-example-defines-a-function:
  assumes: Called main()
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate

    async def main():
        print(tabulate([["a"]]))
    ```
a-keyword-is-gone-from-a-call-that-lacks-a-value:
  gap: style=
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate
    print(tabulate([["a"]]))
    print(tabulate(rows, style="grid"))
    ```
a-sentence-gives-the-import:
  assumes: import fractions as F
  compared: 1
  page: |
    Assuming `import fractions as F`:
    ```pycon
    >>> F.Fraction(2, 4)
    Fraction(1, 2)
    ```
two-arrows-mark-a-result:
  gap: '>> 5'
  page: |
    ```python
    import math
    math.floor(4.5)
    >> 5
    ```
