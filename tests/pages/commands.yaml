# The format is that of python.yaml.

a-block-is-the-file-that-the-next-command-runs:
  gap: sys.arguments
  assumes: as greet.py
  page: |
    ```python
    import sys
    print("Hello", sys.arguments[1])
    ```
    ```sh
    python greet.py Ada
    ```
a-new-version-of-the-file-replaces-the-old:
  coverage: Ran 4 of 4 blocks, compared 2 outputs.
  page: |
    ## One
    ```python
    import sys
    print("first version")
    ```
    ```console
    $ python tool.py
    first version
    ```
    ## Two
    ```python
    import sys
    print("second version")
    ```
    ```console
    $ python tool.py
    second version
    ```
a-saved-program-runs-if-no-command-runs-it:
  gap: math.tau_half
  page: |
    Create `circle.py`:
    ```python
    import math
    print(math.tau_half)
    ```
a-data-block-is-the-file-that-an-example-reads:
  page: |
    ```json
    {"size": 3}
    ```
    ```python
    import json
    json.load(open("settings.json"))["size"]  # 3
    ```
a-skipped-edit-explains-the-failure:
  untested: was not saved
  paste: "<!-- qs: save FILE -->"
  page: |
    Add this to your configuration:
    ```toml
    size = 3
    ```
    ```sh
    python -c "import glob; assert glob.glob('*.toml')"
    ```
a-name-differs-from-the-one-just-made:
  gap: wc moon.txt
  page: |
    ```sh
    echo Io > moons.txt
    wc moon.txt
    ```
the-prose-enters-the-folder:
  assumes: cd site
  page: |
    ```sh
    mkdir site && touch site/index.html
    ```
    Inside that folder, run:
    ```sh
    python -c "open('index.html')"
    ```
a-wrong-flag-after-the-first-result:
  gap: --sorted-keys
  page: |
    ## Start
    ```sh
    echo 1 | python -m json.tool
    ```
    ## Sorting
    ```sh
    echo 1 | python -m json.tool --sorted-keys
    ```
later-commands-on-the-readers-things:
  page: |
    ## Start
    ```sh
    echo 1 | python -m json.tool
    ```
    ## More
    ```sh
    python -m json.tool report.json
    python -m json.tool [options] <file>
    ```
    ```sh
    heroku logs
    ```
output-between-commands-without-prompts:
  compared: 1
  page: |
    ```sh
    python -c "print('All 3 checks passed')"
    All 3 checks passed
    ```
a-command-may-fail-as-it-is-shown:
  gap: other
  page: |
    ```console
    $ python -c "exit('Error: Missing name')"
    Error: Missing name
    $ python -c "exit('Error: some other thing')"
    Error: Missing name
    ```
a-request-is-shown-failing:
  page: |
    ```sh
    python -m http.server 8000
    ```
    A page that does not exist gives a 404:
    ```sh
    curl http://localhost:8000/nothing
    ```
a-question-without-an-answer:
  untested: Team
  paste: "<!-- qs: answer Team => ANSWER -->"
  page: |
    ```sh
    python -c "assert input('Team: ')"
    ```
curly-quotes-that-happen-to-work:
  friction: “hi”
  page: |
    ```sh
    python -c pass “hi”
    ```
every-correction-as-a-comment:
  page: |
    <!-- qs: skip -->
    ```sh
    false
    ```
    <!-- qs: run mkdir data -->
    <!-- qs: skip_line --broken -->
    <!-- qs: answer Team => blue -->
    <!-- qs: replace <name> => data -->
    ```sh
    ls --broken
    python -c "assert input('Team: ') == 'blue'"
    ls <name>
    ```
    <!-- qs: save as data/seed.py -->
    ```python
    raise SystemExit(3)
    ```
    <!-- qs: fails -->
    ```sh
    python data/seed.py
    ```
    <!-- qs: leave running -->
    ```sh
    sleep 999
    ```
    <!-- qs: ignore_output -->
    <!-- qs: prelude size = 2 -->
    ```python
    assert size == 2
    size + 1  # => 4
    ```
    ## Advanced
    <!-- qs: skip section -->
    ```python
    1 / 0
    ```
a-comment-in-restructuredtext:
  file: page.rst
  page: |
    .. qs: skip

    .. code:: sh

       false

    .. code:: python

       print(1)
a-comment-in-mdx:
  file: page.mdx
  page: |
    {/* qs: skip */}

    ```sh
    false
    ```

    ```python
    print(1)
    ```
a-comment-that-is-mistyped:
  untested: is not understood
  page: |
    <!-- qs: skipp -->
    ```python
    print(1)
    ```
a-watcher-outlives-its-program:
  gap: path.nope
  page: |
    ```js title="main.js"
    const path = require('path')
    path.nope()
    ```
    ```sh
    node --watch main.js
    ```
a-server-ends-at-once:
  gap: python serve.py
  page: |
    ```sh
    echo 'print("Nothing to serve")' > serve.py
    ```
    Your site is available at http://localhost:4000 once you run:
    ```sh
    python serve.py
    ```
the-readers-own-folder-is-any-folder:
  gap: --indnet
  page: |
    ```sh
    cd path/to/your/project
    echo 1 | python -m json.tool --indnet 2
    ```
a-tutorial-builds-one-file-in-steps:
  gap: shapes.perimeter
  assumes: Added the block
  page: |
    You will write a module. Make a file called `tool.py` for it. It can stand anywhere.
    Nothing else is needed. Start with the imports:
    ```python
    import math as shapes
    ```
    ## Add a function
    ```python
    def size():
        return shapes.perimeter(2)
    ```
    ```python
    print(size())
    ```
    ## Run it
    ```sh
    python -m tool
    ```
scripts-belong-to-package-json:
  page: |
    ```sh
    npm init -y
    ```
    Your scripts:
    ```json
    {"scripts": {"hello": "echo hi"}}
    ```
    ```sh
    npm run hello
    ```
a-project-that-was-not-made-takes-its-section-along:
  page: |
    ## Start
    ```python
    print(1)
    ```
    ## From a template
    ```sh
    git clone https://git.acme.test/template app
    ```
    ```sh
    python -m json.tool --no-such-flag
    ```
a-file-of-the-project-is-not-in-the-sandbox:
  untested: a file of the project
  paste: 'files: {"mkdocs.yml": "mkdocs.yml"}'
  page: |
    ```sh
    cat mkdocs.yml
    ```
a-worker-is-left-running:
  page: |
    ```sh
    python -c "import time; time.sleep(999)" worker
    ```
a-linter-reports-on-the-sample:
  page: |
    ```sh
    python -c "exit('app.py:1:1 unused import, 1 problem')" lint
    ```
the-manual-way-starts-in-an-empty-folder:
  assumes: Started again
  page: |
    ## With the generator
    ```sh
    python -c "import os; os.mkdir('app')" app
    cd app && mkdir src
    ```
    ## Manual setup
    ```sh
    mkdir src
    python -c "print('ready')"
    ```
the-readers-file-in-any-wording:
  page: |
    ```sh
    python -c "import sys; exit(sys.argv[1] + ' is nowhere')" mydata.csv
    ```
    ```sh
    python -c "print('on its own')"
    ```
a-main-example-that-did-not-run-is-no-pass:
  untested: it needs a project
  page: |
    ```sh
    python -c "exit('No configuration found')"
    ```
    ```sh
    python -c "print('a later example')"
    ```
a-program-runs-after-the-files-beside-it-are-saved:
  gap: helper.greet
  page: |
    Create `main.py`:
    ```python
    import helper
    helper.greet()
    ```
    Create `helper.py`:
    ```python
    def hello(): ...
    ```
a-script-that-the-next-command-calls-by-name:
  compared: 1
  page: |
    ```python
    #!/usr/bin/env python3
    import sys
    print("Hello", sys.argv[1])
    ```
    ```console
    $ ./greet.py Ada
    Hello Ada
    ```
the-first-example-that-can-run-is-held-to-its-output:
  gap: "total: 4"
  page: |
    ## Usage
    ```sh
    python -m json.tool mydata.json
    python -m json.tool --compact mydata.json
    ```
    ## Examples
    ```console
    $ python -c "print('total:', 1 + 2)"
    total: 4
    ```
a-wizard-insists-on-a-project-name:
  page: |
    ```sh
    python -c "while not (name := input('Project name: ')): pass"
    ```
a-script-that-was-not-tested-explains-what-follows:
  untested: serve.py
  page: |
    ```sh
    python serve.py
    ```
    ```sh
    python -c "open('made-by-serve')"
    ```
a-syntax-error-quotes-only-the-page:
  gap: (draft
  page: |
    ```sh
    touch notes (draft)
    ```
a-comment-under-the-last-command-is-its-output:
  gap: Hello john
  page: |
    ```sh
    python3 -c "print('Greetings john!')"
    # Hello john!
    ```
a-comment-under-the-last-command-is-a-remark:
  compared: 0
  page: |
    ```sh
    python3 -c "print('Greetings john!')"
    # That is all there is to it
    ```
