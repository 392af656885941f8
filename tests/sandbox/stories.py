"""Short stories of a reader at a terminal, one for each kind of thing that must come out right.

A story is a list of steps, each with what its result must show.
"""

import shlex
from dataclasses import dataclass

from quickstarted.sandbox.base import PageCommand, SandboxSpec
from tests.sandbox.helpers import SECONDS, eventually, make_task


@dataclass
class Step:
    command: PageCommand
    expected: dict


def step(text, hints=None, **expected):
    """Unless it is told otherwise, a step must succeed, end, and leave no question open."""
    usual = {"exit_code": 0, "server": False, "question": None, "timed_out": False}
    return Step(PageCommand(text=text, **hints or {}), usual | expected)


def fails(text, hints=None, exit_code=1, **expected):
    return step(text, hints, exit_code=exit_code, **expected)


def serves(text, hints=None):
    return step(text, hints, server=True)


def python(code):
    return f"python3 -c {shlex.quote(code)}"


def late(text):
    """The command that starts with this text must be reported as having failed since."""

    def look(terminal):
        command, result = eventually(lambda: terminal.late_failure(wait_seconds=SECONDS))
        assert command.text.startswith(text), command.text
        assert result.late and not result.ok

    return look


def stop(terminal):
    terminal.stop_servers()


def shown(*rows):
    return {"shown": rows}


LEAVE, ENDS = {"leave_running": True}, {"may_be_server": False}
HTTP = "python3 -m http.server"
GET = "curl -fso /dev/null http://localhost"
HOLDS_PORT = "import socket, time; s = socket.create_server(('', 7001)); time.sleep(1.5); "
ASK = python("print('<' + input('Name: ') + '>')")
MENU = python(r"""
import sys, termios, tty
old = termios.tcgetattr(0); tty.setcbreak(0)
options, at = ['Vanilla', 'React Native', 'React', 'Vue'], 0
print('? Pick one')
while True:
    for i, name in enumerate(options): print('\x1b[2K' + ('> ' if i == at else '  ') + name)
    if sys.stdin.read(1) == '\n': break
    sys.stdin.read(2); at = (at + 1) % 4; print('\x1b[4A', end='')
termios.tcsetattr(0, termios.TCSANOW, old); open('picked', 'w').write(options[at])
""")
DAEMON = python("""
import os, time
if os.fork() == 0:
    os.setsid()
    if pid := os.fork(): open('daemon', 'w').write(str(pid))
    else: time.sleep(600)
else: os.wait()
""")
UNTIL_ENTER = """
import http.server as h, threading
threading.Thread(target=h.HTTPServer(('', 7008), None).serve_forever, daemon=True).start()
input('Press Enter to stop: ')
"""
WAITS_FOR_GO = "sh -c 'mkfifo go; read x <go; exit 4'"

STORIES = {
    "hidden-failures": [
        fails("cd nowhere; echo on", line=1),
        fails(f"{python('1/0')} | tee log"),
        fails("export TOKEN=$(cat nothing)"),
        fails("diff <(cat nothing) /dev/null"),
        fails(
            "nothing-here | cat # or skip if you like", exit_code=127, not_found=("nothing-here",)
        ),
        fails("[ -d v ] || ls v && echo on", exit_code=2),
        fails("for n in 1 2; do\n  echo $n\n  [ $n = 2 ]\ndone", line=3, line_text="[ $n = 2 ]"),
        fails("true &&\n  false &&\n  true", line=2),
        step("build() { false; true; }"),
        fails("build"),
        fails("cat >file <<END\nA=1", exit_code=2, line=1),
        fails("echo 'open", exit_code=2),
        fails("false & wait"),
        fails(python("print('a', flush=True); 1/0") + " | head -5"),
    ],
    "allowed-failures": [
        step("false || true"),
        step("if false | cat; then :; fi"),
        step("[ -f .env ] && . ./.env"),
        step("false; echo $?", output="1\n"),
        step("i=0; ((i++)); let j=0"),
        step("yes | head -1", output="y\n"),
        step(python("[print(n) for n in range(500000)]") + " 2>&1 | head -1", output="0\n"),
        step("grep nothing /dev/null | wc -l", output="0\n"),
        step("printf 'false\\ntool() { false; true; }\\n' >activate && . ./activate && tool"),
        step("sleep 600 & kill -9 $!"),
    ],
    "a-login": [
        step('test -t 0 && test -t 1 && test -n "$USER" && test -n "$TERM" && . ~/.profile'),
        step("echo 'alias greet=\"echo hi\"' >>~/.bashrc && source ~/.bashrc"),
        step("greet", output="hi\n"),
        step("mkdir -p a/b"),
        step("cd $_ && pwd", output="/workspace/a/b\n"),
        step("set -x"),
        step("true && true", output="++ true\n++ true\n"),
        step("set +x; set -eu"),
        fails("false"),
        step("pwd", output="/workspace/a/b\n"),
    ],
    "the-screen": [
        step(r"printf '10%%\r50%%\r\033[Kdone\n'", output="done\n"),
        step(r"printf 'a\nwait\n\033[1A\033[2Kb\n'", output="a\nb\n"),
        step("echo before; clear; echo after", output="before\nafter\n"),
        step("seq 3 | less -R", output="1\n2\n3\n"),
        step("nano .env"),
        step("sudo vim /etc/hosts"),
        step("code . && xdg-open http://localhost:1 && git config --global -e"),
        step(python("import curses; curses.wrapper(lambda s: [s.getch() for _ in range(99)])")),
        step("echo on", output="on\n"),
    ],
    "new-shells": [
        step("echo 'export FROM_RC=1' >>~/.bashrc"),
        step("exec bash"),
        step("echo $FROM_RC", output="1\n"),
        step(python("import os, pty; os.environ['INNER'] = '1'; pty.spawn('bash')")),
        fails("echo $INNER; false; true", output="1\n"),
        step("sh"),
        fails("false | cat"),
        step("exit 0"),
        step("exit 0"),
        step('echo "<$INNER>"', output="<>\n"),
    ],
    "answers": [
        step(ASK, shown("Name: rocket"), output="Name: rocket\n<rocket>\n"),
        step(ASK, {"answers": {"name": "task"}}, answered=(("Name:", "task"),)),
        step(ASK, shown("Name: page") | {"answers": {"Name": "task"}}, has="<page>"),
        step(python("assert input('Colour [red]: ') == ''"), answered=(("Colour [red]:", ""),)),
        step('read -p "City: " city && echo "<$city>"', shown("City: Oslo"), has="<Oslo>"),
        step(python("import getpass; assert getpass.getpass()"), {"answers": {"Password": "x"}}),
        step(python("print('Who?'); print('<' + input())"), shown("Who?", "me"), has="<me"),
        step(python("import time; print('Working: ', end=''); time.sleep(1)"), answered=()),
    ],
    "menus": [
        step(MENU),
        step("cat picked", output="Vanilla"),
        step(MENU, shown("✔ Pick one » React")),
        step("cat picked", output="React"),
        fails(MENU, {"answers": {"Pick": "Elm"}}, exit_code=130, question="? Pick one"),
    ],
    "no-answer": [
        fails(python("assert input('Key: ')"), question="Key:"),
        fails(python("while not input('Key: '): pass"), exit_code=130, question="Key:"),
        fails(python("assert input('Go on? [y/N] ')"), question="Go on? [y/N]"),
        fails(python("input('Name [x]: '); 1/0")),
        fails("cat", exit_code=130, question="(It waits for input from the keyboard.)"),
        step("python3"),
        step("python3 -m sqlite3", shown("sqlite> select 40 + 2;"), has="42"),
    ],
    "jobs-with-ports": [
        step(python(HOLDS_PORT + "open('model', 'w')")),
        step("test -f model"),
        fails(python(HOLDS_PORT + "exit(1)")),
        fails(python(HOLDS_PORT + "exit(1)"), ENDS),
    ],
    "servers": [
        step("export KEPT=1; mkdir site; list=(a 'b c'); _own=x; rows=$'1\\n2'"),
        step("alias ..='cd ..'; hash -p /bin/true v1.2"),
        serves(f"cd site && {HTTP} 7002"),
        step(f"{GET}:7002/ && echo $KEPT $PWD", output="1 /workspace/site\n"),
        serves(f"{HTTP} 7003"),
        step('echo "${list[1]}" $_own "$rows"', output="b c x 1\n2\n"),
        fails("true\nfalse; true", line=2),
        step(f"{GET}:7002/"),
        step("echo new >page && cd .."),
        serves(f"{HTTP} --bind 127.0.0.1 7002"),
        step(f"{GET}:7002/site/page && {GET}:7003/"),
        fails(
            python("import os, _socket; getattr(_socket.socket(), 'bind')(('', 7003))"),
            port_in_use=7003,
        ),
        stop,
        fails(f"{GET}:7002/", exit_code=7),
        serves(python(UNTIL_ENTER)),
    ],
    "servers-in-the-background": [
        step(f"(sleep 1; {HTTP} 7004) &"),
        step(f"{GET}:7004/"),
        step(f"{HTTP} 7005 & {GET}:7005/"),
        step("kill $!"),
        serves(f"{HTTP} 7006"),
        stop,
        step(f"{GET}:7004/"),
        stop,
        fails(f"{GET}:7004/", exit_code=7),
    ],
    "late-failures": [
        step("(sleep 0.5; exit 3) &"),
        late("(sleep"),
        step("(sh -c 'sleep 0.5; exit 3' &)"),
        late("(sh"),
        step("sh -c 'sleep 0.5; exit 3' | cat & disown"),
        late("sh -c"),
        step(f"{WAITS_FOR_GO} &"),
        step("tail -f /dev/null &"),
        serves(f"{HTTP} 7007"),
        step("echo >go"),
        late(WAITS_FOR_GO),
        step("kill $!"),
        step("pkill -f 'http.server 700[7]'"),
    ],
    "watchers-and-daemons": [
        step(DAEMON),
        serves(python("import time; time.sleep(600)"), LEAVE),
        serves("touch log; tail -f log"),
        stop,
        step("! pgrep -x tail && kill -0 $(cat daemon)"),
    ],
}


def play(backend, story):
    with backend.open(SandboxSpec(task=make_task()), lambda _: None) as sandbox:
        terminal = sandbox.terminal()
        for each in story:
            if not isinstance(each, Step):
                each(terminal)
                continue
            result = terminal.replay(each.command, seconds=SECONDS)
            expected = dict(each.expected)
            assert expected.pop("has", "") in result.output, (each.command.text, result)
            seen = {name: getattr(result, name) for name in expected}
            assert seen == expected, (each.command.text, result)
        assert terminal.late_failure() is None
