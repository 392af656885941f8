# One whole attempt for each kind of thing that the terminal must get right. Each page is replayed
# by a task, with `check` as its script. `gap` is text on the line that must be blamed, `untested`
# is text in the reason of an inconclusive attempt, and a page with neither must pass.

failure-before-a-pipe:
  gap: sort
  page: |
    ```sh
    echo '{"a": 1' > data.json
    python -m json.tool data.json | sort
    touch done
    ```
failure-inside-a-loop:
  gap: rmdir
  page: |
    ```sh
    mkdir two
    for name in one two; do
      rmdir --verbos=yes $name
      echo "$name is gone"
    done
    ```
failure-in-a-substitution:
  gap: --utcc
  page: |
    ```sh
    touch log
    echo "Started at $(date --utcc)" >> log
    ```
failure-that-the-line-allows-for:
  page: |
    ```sh
    rmdir old || echo "Nothing to remove"
    python -c "print('row\n' * 300000)" | head -2
    ```
heredoc-left-open:
  gap: <<CONF
  page: |
    ```sh
    mkdir conf
    cat > conf/app.ini <<CONF
    debug = yes
    ```
failure-that-the-page-shows:
  page: |
    ```console
    $ python -c "exit('error: a name is required')"
    error: a name is required
    ```
job-fails-after-the-last-step:
  gap: no licence
  page: |
    ```sh
    python -c "import time; time.sleep(0.5); exit('no licence')" &
    touch done
    ```
job-holds-a-port-and-fails:
  gap: python check.py
  page: |
    ```sh
    printf 'import socket, time\nheld = socket.create_server(("", 7100))\ntime.sleep(1.5)\nexit(4)\n' > check.py
    python check.py
    ```
job-holds-a-port-and-ends:
  check: test -s copy
  page: |
    ```sh
    printf 'import socket, time\nheld = socket.create_server(("", 7100))\ntime.sleep(1.5)\nprint(1, file=open("out", "w"))\n' > export.py
    python export.py
    cp out copy
    ```
server-in-the-background-starts-slowly:
  page: |
    ```sh
    python -c "import runpy; sum(range(10 ** 7)); runpy.run_module('http.server', run_name='__main__')" 7100 &
    curl --fail http://localhost:7100/
    ```
server-gives-way-to-the-next:
  check: curl --fail http://localhost:7100/only-in-site
  page: |
    ```sh
    mkdir site && touch site/only-in-site
    python -m http.server 7100
    ```
    Press Ctrl-C, and serve the folder instead:
    ```sh
    python -m http.server 7100 --directory site
    ```
server-dies-later:
  gap: python serve.py
  page: |
    ```sh
    printf 'import socket\nport = socket.create_server(("", 7100))\nprint("Listening. Press Ctrl-C to stop.")\nport.accept()\nexit(5)\n' > serve.py
    python serve.py
    ```
    In another terminal:
    ```sh
    python -c "import socket, time; socket.create_connection(('localhost', 7100)); time.sleep(1)"
    ```
server-in-a-linked-example:
  page: |
    ```python
    from http.server import HTTPServer, SimpleHTTPRequestHandler
    address = ("", 7100)
    ```
    ```python
    HTTPServer(address, SimpleHTTPRequestHandler).serve_forever()
    ```
    ```sh
    curl --fail http://localhost:7100/
    ```
watcher-without-a-port:
  check: test -s log
  page: |
    ```sh
    touch log
    tail -f log
    ```
    In a second terminal:
    ```sh
    echo entry >> log
    ```
questions-take-the-transcript-and-defaults:
  check: test -d Lisbon-blue
  page: |
    ```console
    $ python -c "import os; os.mkdir(input('City: ') + '-' + (input('Colour [blue]: ') or 'blue'))"
    City: Lisbon
    ```
question-that-keeps-coming-back:
  untested: Account id
  page: |
    ```sh
    python -c "while not input('Account id: '): pass"
    ```
menu-with-arrow-keys:
  check: grep -x Tea picked
  replay: {answer: {Drink: Tea}}
  page: |
    Save this as `menu.py`:
    ```python
    import sys, termios, tty
    old, at = termios.tcgetattr(0), 0
    tty.setcbreak(0)
    print("? Drink")
    while True:
        for n, name in enumerate(drinks := ["Water", "Juice", "Tea"]):
            print("\x1b[2K" + ("> " if n == at else "  ") + name)
        if sys.stdin.read(1) == "\n":
            break
        sys.stdin.read(2)
        at = (at + 1) % 3
        print("\x1b[3A", end="")
    termios.tcsetattr(0, termios.TCSANOW, old)
    print(drinks[at], file=open("picked", "w"))
    ```
    ```sh
    python menu.py
    ```
new-shell-pager-and-editor:
  check: test -f from-rc
  page: |
    ```sh
    echo 'export NAME=from-rc' >> ~/.bashrc
    exec bash
    less /etc/passwd
    nano notes.txt
    clear
    touch "$NAME"
    ```
refused-download-in-a-substitution:
  untested: setup.widget.test
  page: |
    ```sh
    bash <(curl -fsS https://setup.widget.test/)
    widget init
    ```
refused-download-of-a-program:
  untested: files.widget.test
  page: |
    ```sh
    curl -fsSo /usr/local/bin/widget https://files.widget.test/widget
    ```
    ```sh
    widget start
    ```
server-opens-another-port-first:
  page: |
    Save this as `two.py`:
    ```python
    import socket, threading
    from http.server import HTTPServer, SimpleHTTPRequestHandler
    metrics = socket.create_server(("", 9100))
    threading.Event().wait(4)
    HTTPServer(("", 8100), SimpleHTTPRequestHandler).serve_forever()
    ```
    ```sh
    python two.py &
    curl -f localhost:8100
    ```
another-status-than-the-page-shows:
  gap: /secret
  page: |
    ```sh
    python -m http.server 8200
    ```
    ```console
    $ curl -fsS localhost:8200/secret
    curl: (22) The requested URL returned error: 403
    ```
failure-in-a-redirected-group:
  gap: cat b.txt
  page: |
    ```sh
    touch a.txt
    {
      cat a.txt
      cat b.txt
    } > all.txt
    ```
failure-shown-in-a-block-of-its-own:
  page: |
    ```sh
    python -c "exit('error: no name was given')"
    ```
    It fails, since there is no name yet:
    ```text
    error: no name was given
    ```
default-that-declines:
  untested: Go on
  page: |
    ```sh
    python -c "exit(input('Go on? (default: no) ') != 'yes')"
    ```
server-that-sleeps-before-it-listens:
  page: |
    Start it and leave it running:
    ```sh
    sleep 3; python -m http.server 8400
    ```
    ```sh
    python -c "import socket; socket.create_connection(('', 8000 + 400))"
    ```
a-script-is-named-like-a-login:
  page: |
    ```sh
    echo "open('session', 'w')" > login.py
    python3 login.py
    cat session
    ```
a-login-that-was-left-out:
  untested: acme login
  page: |
    ```sh
    acme login
    cat session
    ```
middle-of-a-pipe-of-several-lines:
  gap: --revrese
  page: |
    ```sh
    true |
      sort --revrese |
      cat
    ```
end-of-a-pipe-of-several-lines:
  gap: --revrese
  page: |
    ```sh
    true |
      cat |
      sort --revrese
    ```
