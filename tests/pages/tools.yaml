# The format is that of python.yaml. Each page is about a tool or a library from a registry.

a-sample-stands-for-the-readers-file:
  assumes: small sample for people.csv
  coverage: Ran 3 of 3 blocks, compared 0 outputs
  page: |
    ```sh
    pip install tabulate
    ```
    ```console
    $ tabulate --sep , people.csv
    Your  own  rows
    ```
    ```sh
    test ! -e people.csv
    ```
a-synopsis-has-an-option-that-is-gone:
  gap: --separator
  page: |
    ```sh
    pip install tabulate
    ```
    ```sh
    tabulate --separator , [options] <file>
    ```
a-command-is-only-quoted:
  assumes: which the page quotes
  page: |
    ```sh
    pip install tabulate
    ```
    For a grid, `tabulate -f grid /path/to/rows.txt` will do.
the-page-leaves-its-set-up-out:
  assumes: Imported the package's names
  compared: 1
  page: |
    # tabulate
    See its [releases](https://pypi.test/project/tabulate/).
    ```pycon
    >>> tabulate([[1]], tablefmt="plain")
    '1'
    ```
the-missing-import-is-printed:
  untested: does not define
  paste: "<!-- qs: prelude from tabulate import simple_separated_format -->"
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    simple_separated_format(",")
    ```
    ```python
    from tabulate import tabulate
    ```
a-download-that-the-example-does-without:
  page: |
    ```sh
    pip install tabulate
    git clone https://git.test/samples
    ```
    ## Usage
    ```sh
    echo a b | tabulate
    ```
a-step-can-be-left-out-for-the-next:
  untested: asked
  paste: "Or leave it out, with this above the block at docs/a-step-can-be-left-out-for-the-next.md:2"
  page: |
    ```sh
    python -c "assert input('Team: ')"
    ```
    ```python
    print(len("a"))
    ```
a-download-that-fails-is-no-result:
  untested: git.test
  page: |
    ```sh
    pip install tabulate
    git clone https://git.test/samples
    ```
a-value-stands-for-the-readers-own:
  assumes: sample value for `your_text`
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate
    table = tabulate([[your_text]])
    ```
    What comes of it is not compared either:
    ```pycon
    >>> len(table)
    999
    ```
a-tool-works-on-a-sample-project:
  assumes: sample project
  page: |
    ```sh
    pip install vulture
    ```
    In the root of your project, run:
    ```sh
    vulture my_project
    ```
a-tool-in-a-sample-project-has-an-option-that-is-gone:
  gap: --confidence
  page: |
    ```sh
    pip install vulture
    ```
    In the root of your project, run:
    ```sh
    vulture --confidence 80 my_project
    ```
the-page-never-imports-what-it-installs:
  gap: simple_separated_format
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    simple_separated_format(";")
    ```
an-option-is-gone-and-the-tool-does-not-say-so:
  gap: --source
  page: |
    ```sh
    cat > count <<'EOF'
    #!/usr/bin/env python3
    import sys
    if "--help" in sys.argv:
        print("count [--help] [--quiet] --input FILE")
    elif "--input" not in sys.argv:
        sys.exit("There is nothing to count.")
    EOF
    chmod +x count && mv count /usr/local/bin
    ```
    ```sh
    count --source notes.txt
    ```
an-option-that-the-help-leaves-out-may-still-exist:
  untested: reader's own
  page: |
    ```sh
    cat > count <<'EOF'
    #!/usr/bin/env python3
    import sys
    if "--help" in sys.argv:
        print("count [--help] [--quiet] --input FILE")
    else:
        sys.exit("It has no table." if "--table" in sys.argv else "There is nothing to count.")
    EOF
    chmod +x count && mv count /usr/local/bin
    ```
    ```sh
    count --table notes.txt
    ```
a-later-command-of-the-block-lacks-the-readers-folder:
  page: |
    ```sh
    pip install tabulate
    ```
    ```sh
    echo a b | tabulate
    tabulate ./rows
    ```
a-sample-does-not-excuse-a-failure-above-it:
  gap: int(
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate
    int(tabulate([["a"]]))

    print(open("people.csv").read())
    ```
a-sample-stands-at-a-made-up-path:
  assumes: /path/to/rows.data
  page: |
    ```sh
    pip install tabulate
    ```
    ```python
    from tabulate import tabulate
    tabulate(open("/path/to/rows.data"))
    ```
a-sentence-installs-another-project:
  coverage: Ran 2 of 2 blocks
  page: |
    Consider the rewrite, which you get with `gem install tabulate.test`.
    ```sh
    pip install tabulate
    ```
    ```sh
    echo a b | tabulate
    ```
a-file-shows-what-came-of-a-sample:
  friction: 7   Grace
  page: |
    ```sh
    pip install tabulate
    ```
    ```console
    $ tabulate -o table.txt --sep , people.csv
    $ grep Grace table.txt
    7   Grace
    ```
flask-finds-the-example-above-it:
  assumes: as app.py
  page: |
    ```sh
    pip install flask
    ```
    ```python
    from flask import Flask
    app = Flask(__name__)

    @app.cli.command()
    def seed():
        print("Seeded")
    ```
    ```sh
    flask seed
    ```
a-plugins-tests-are-run:
  assumes: had pytest run them
  page: |
    ```sh
    pip install pytest-mock
    ```
    ```python
    def test_clock(mocker):
        mocker.patch("time.time", return_value=1)
    ```
a-plugins-fixture-has-lost-a-method:
  gap: mocker.replace
  page: |
    ```sh
    pip install pytest-mock
    ```
    ```python
    def test_clock(mocker):
        mocker.replace("time.time", return_value=1)
    ```
a-search-finds-nothing-in-a-sample:
  page: |
    ```sh
    printf '#!/bin/sh\ngrep "$@"\n' > /usr/local/bin/seek && chmod +x /usr/local/bin/seek
    ```
    ```sh
    seek needle notes.txt
    ```
the-only-install-is-for-a-later-step:
  untested: does not install `forgemaker`
  page: |
    ```sh
    forgemaker setup builddir
    ```
    For tables:
    ```sh
    pip install tabulate
    ```
a-program-is-first-named-by-itself:
  coverage: 1 fragment
  page: |
    ```sh
    pip install pyfiglet
    ```
    ```sh
    pyfiglet
    ```
    ```sh
    pyfiglet Hello
    ```
office-files-and-a-database-have-samples:
  coverage: Ran 2 of 2 blocks
  page: |
    ```sh
    pip install python-docx openpyxl
    ```
    ```python
    import sqlite3, wave, zipfile
    import docx, openpyxl
    assert docx.Document("letter.docx").paragraphs[0].text == "Hello"
    assert openpyxl.load_workbook("people.xlsx").active["A2"].value == "Ada"
    assert wave.open("song.wav").getnframes()
    assert zipfile.ZipFile(open("photos.zip", "rb")).namelist()
    assert open("shop.db", "rb").read(6) == b"SQLite"
    ```
a-command-for-a-database-is-passed-over:
  coverage: 1 fragment
  page: |
    ```sh
    printf '#!/bin/sh\ncase $1 in p*) echo "Connection refused"; exit 2;; esac\n' > /usr/local/bin/tables
    chmod +x /usr/local/bin/tables
    ```
    ```sh
    tables postgresql:///shop
    ```
    ```sh
    tables sqlite:///shop
    ```
a-command-is-a-paragraph-of-its-own:
  gap: --style
  page: |
    `pip install tabulate`

    Print a table of yours:

    `tabulate --style grid people.csv`

    ```python
    from tabulate import tabulate
    tabulate([[1]])
    ```
the-library-comes-far-below-the-tool:
  gap: table.splitrows
  page: |
    ```sh
    pip install pyfiglet
    ```
    # Tool
    ```sh
    pyfiglet 0
    ```
    ```sh
    pyfiglet 1
    ```
    ```sh
    pyfiglet 2
    ```
    ```sh
    pyfiglet 3
    ```
    ```sh
    pyfiglet 4
    ```
    ```sh
    pyfiglet 5
    ```
    ```sh
    pyfiglet 6
    ```
    ```sh
    pyfiglet 7
    ```
    # Library
    ```python
    import pyfiglet
    table = pyfiglet.Figlet()
    ```
    ```python
    table.splitrows()
    ```
a-subcommand-is-taken-for-a-file:
  gap: vulture check
  page: |
    ```sh
    pip install vulture
    ```
    ```sh
    vulture check myscript.py
    ```
