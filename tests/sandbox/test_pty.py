import http.client
import time

from quickstarted.sandbox.base import SandboxSpec
from tests.sandbox.helpers import make_task, replay


def test_a_terminal_starts_although_the_engines_answer_is_read_late(docker, monkeypatch):
    begin = http.client.HTTPResponse.begin

    def late(response):
        time.sleep(0.7)
        begin(response)

    with docker.open(SandboxSpec(task=make_task()), lambda _: None) as sandbox:
        with monkeypatch.context() as patch:
            patch.setattr(http.client.HTTPResponse, "begin", late)
            result = replay(sandbox, "echo on")
        assert result.output == "on\n"
