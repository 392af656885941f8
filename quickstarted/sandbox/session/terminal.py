"""A reader's terminal: its state carries over, whatever a command does to the shell."""

from __future__ import annotations

import itertools
import re
import shlex
from collections.abc import Callable, Sequence

from quickstarted.events import ToolResult
from quickstarted.sandbox.base import PageCommand
from quickstarted.sandbox.session.background import Background
from quickstarted.sandbox.session.foreground import Finding, Foreground
from quickstarted.sandbox.session.instrument import Role
from quickstarted.sandbox.session.job import Job
from quickstarted.sandbox.session.ports import complains_of_port, port_in_use
from quickstarted.sandbox.session.pty import CTRL_C, Pty, PtyStream
from quickstarted.sandbox.session.running import wait_until
from quickstarted.sandbox.session.shells import Shells
from quickstarted.sandbox.session.supervisor import write_file

_INTERRUPTED = 130
_JOB = r"%[\d%+]|\$!"
_KILLS_JOB = re.compile(rf"kill\s[^&\n]*(?:{_JOB})[^&\n]*$")
# sudo has a PATH of its own, without our stand-ins.
_SUDO_EDITOR = re.compile(r"^sudo (?=(?:nano|vim?|nvim|emacs|gedit|code) )")


class ShellTerminal:
    """A server keeps the window that it was started in, and the next command gets a new one."""

    def __init__(
        self,
        shells: Shells,
        background: Background,
        open_pty: Callable[[Sequence[str]], PtyStream],
        await_network: Callable[[str], None],
        flush_network: Callable[[], None],
    ) -> None:
        self._shells = shells
        self._supervisor = shells.supervisor
        self._background = background
        self._open_pty = open_pty
        self._await_network = await_network
        self._flush_network = flush_network
        self._ptys: list[Pty] = []
        self._names = (f"terminal{number}" for number in itertools.count(1))

    def run(self, command: str, *, seconds: float) -> ToolResult:
        return self._run(PageCommand(text=command), seconds, Role.MODEL)

    def replay(self, command: PageCommand, *, seconds: float) -> ToolResult:
        shell = self._ptys[-1].shell if self._ptys else None
        self._background.make_ready_for(command.text, seconds, shell)
        return self._run(command, seconds, Role.STEP)

    def late_failure(self, *, wait_seconds: float = 0) -> tuple[PageCommand, ToolResult] | None:
        failed = self._background.late_failure(wait_seconds)
        if failed is None:
            return None
        self.flush()
        self._shells.finish(failed.job)
        return failed.command, self._result(failed.job, late=True)

    def stop_servers(self) -> None:
        self._background.stop_servers()

    def store(self, name: str, text: str) -> str:
        path = f"{self._supervisor.folder}/{name}"
        self._supervisor.ask(write_file(shlex.quote(path), text))
        return path

    def flush(self) -> None:
        """Pass on what the servers have printed so far."""
        for pty in self._ptys:
            pty.flush()

    def close(self) -> None:
        for pty in self._ptys:
            pty.close()

    def _run(self, command: PageCommand, seconds: float, role: Role) -> ToolResult:
        self._await_network(command.text)
        self.flush()
        pty = self._window()
        job = self._shells.new_job(self._fitted(command.text, pty), role, on_terminal=True)
        self._supervisor.send(pty.write_command(job))
        job.before = self._shells.processes.pids()  # and the script is written once they are known
        pty.start(job)
        watch = Foreground(self._shells, pty, job, command, self._background.ports)
        if not self._shells.wait(job, seconds, watch.look):
            self._kill(pty, job)
        elif job.status is None:
            self._act_on(watch, pty, job, command)
        self._supervisor.ensure_alive()
        self._shells.finish(job)
        if role == Role.STEP and job.failed and self._shells.output and not command.shown:
            self._shells.output.printed.forget_command()
        if job.status is not None and watch.finding != Finding.SHELL:
            self._background.add(job, command, pty)
        dialogue = watch.dialogue
        question = dialogue.unanswered or (dialogue.guessed if job.failed else None)
        return self._result(job, question=question, answered=tuple(dialogue.answered))

    def _fitted(self, text: str, pty: Pty) -> str:
        """The command as it must be typed here, since we chose the window and the editor."""
        text = _SUDO_EDITOR.sub("", text)
        if _KILLS_JOB.match(text) and not self._background.jobs_of(pty):
            jobs = next(filter(None, map(self._background.jobs_of, reversed(self._ptys))), [])
            pids = {f"%{number}": pid for number, pid in enumerate(jobs, 1)}
            pids |= dict.fromkeys(("$!", "%%", "%+"), jobs[-1]) if jobs else {}
            return re.sub(_JOB, lambda found: str(pids.get(found[0], found[0])), text)
        return text

    def _act_on(self, watch: Foreground, pty: Pty, job: Job, command: PageCommand) -> None:
        if watch.finding == Finding.SERVER:
            pty.flush()
            self._background.leave(job, command, pty, watch.processes)
            self._background.ports |= watch.ports
        elif watch.finding == Finding.SHELL:
            pty.end_job(0, without_prompt=True)
            if self._supervisor.has_bash and watch.new_shell != "bash":
                pty.type("exec bash\n")  # which keeps its environment, and understands ours
        else:
            if watch.finding == Finding.UNANSWERED:
                job.fail(_INTERRUPTED, None)
            pty.flush()
            job.released = True
            pty.type(CTRL_C)
            wait_until(lambda: job.status is not None, 1)
            if job.status is None:
                self._kill(pty, job)

    def _kill(self, pty: Pty, job: Job) -> None:
        """End the shell and all that the job started. The next shell has the state from before."""
        if not pty.shell:  # the time was up before the shell had read its first command
            pty.close()
            return
        pty.flush()
        job.released = True
        resume = f"cd {shlex.quote(self._shells.processes.folder_of(pty.shell))}"
        pty.freeze()  # or it would go on with the next line
        self._shells.kill(job)
        self._supervisor.ask(f"echo {shlex.quote(resume)} >>{pty.state}; kill -9 {pty.shell}")
        wait_until(lambda: pty.is_closed, 5)
        pty.is_closed = True
        pty.end_job(0)

    def _window(self) -> Pty:
        """The last window if it is free, or a new one that carries on from its state."""
        last = self._ptys[-1] if self._ptys else None
        if last and not (last.is_closed or last.job):
            return last
        self._ptys.append(pty := Pty(self._shells, self._open_pty, next(self._names), last))
        pty.wait_until_open()
        return pty

    def _result(self, job: Job, **fields: object) -> ToolResult:
        self._flush_network()
        if job.failed and complains_of_port(output := job.capture.text()):
            fields["port_in_use"] = port_in_use(output, self._background.held_ports())
        server = job.status is None and not job.failed
        return job.outcome(ToolResult, self._supervisor.folder, server=server, **fields)
