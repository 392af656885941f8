"""A run with markup and control characters in every field that others can write."""

from quickstarted import events as e
from quickstarted.results import Blame, Coverage, Failure, Friction, Gap, Package, Step, TaskEdit
from tests.report.samples import run, sweep

TEXT = (
    "\"'></pre></title></code><script>document.title='run'</script><img src=x.png> ]]> &amp; {{7}}"
    " [link](https://a.test) ![i](x.png) *em* _em_ a|b `tick` \\\n```\n````\n# heading\n"
    "::warning::forged\r::warning::forged\n ##[error]forged %0A"
    "\x1b[31m\x1b]0;title\x07\x1b[2J\x1bc\x9b\0\x08\ud800\uffff\u202e end"
)


def _events(_):
    outcome = {"exit_code": 1, "output": TEXT, "line": 1, "line_text": TEXT}
    return [
        e.RunStart(task=TEXT, agent=TEXT, goal=TEXT, image=TEXT),
        e.Setup(command=TEXT, **outcome),
        e.DocsRead(url=TEXT, blocks=(e.Block(text=TEXT, before=TEXT, tab=TEXT, headings=(TEXT,)),)),
        e.DocsReadError(url=TEXT, detail=TEXT),
        e.DocsReadBlocked(url=TEXT, detail=TEXT),
        e.AgentTurn(turn=1, text=TEXT),
        e.ToolCall(tool="bash", command=TEXT),
        e.EgressBlocked(host=TEXT, reason="not_allowlisted"),
        e.EgressError(host=TEXT, detail=TEXT),
        e.ToolResult(**outcome),
        e.ToolRejected(tool=TEXT, detail=TEXT),
        e.SuccessCheck(**outcome),
        e.Fault(detail=TEXT),
        e.RunEnd(classification=TEXT, reason=TEXT),
    ]


def hostile_sweep(out):
    prose = dict.fromkeys(["heading", "block", "file", "before", "after"], TEXT)
    blame = Blame(url=f"https://{TEXT}", line=3, block_line=1, **prose)
    scripted = Blame(url="javascript:document.title='run'")
    names = ["agent", "model_reported", "image", "reason", "advice", "sandbox", "stop_reason"]
    fields = dict.fromkeys(names, TEXT) | {
        "notes": [TEXT],
        "budget": TEXT,
        "tokens": e.Tokens(input=1),
        "blame": blame,
        "failure": Failure(phase="step", command=TEXT, exit_code=1, output=TEXT),
        "friction": [
            Friction(blame=place, command=TEXT, output=TEXT, way_round=[TEXT])
            for place in (blame, scripted)
        ],
        "steps": [Step(command=TEXT, exit_code=1, provenance="adapted")],
        "plan": [
            e.PlanEntry(url=TEXT, block=0, heading=TEXT, first_line=TEXT, action="run", reason=TEXT)
        ],
        "coverage": Coverage(blocks=1, ran=0, compared=0, not_tested=1, sentence=TEXT),
        "assumptions": [TEXT],
        "other_gaps": [Gap(reason=TEXT, blame=blame)],
        "corrections": [e.Correction(yaml=TEXT, comment=TEXT, file=TEXT, line=1)],
        "task_edit": TaskEdit(file=TEXT, now=TEXT, yaml=TEXT),
        "task_file": TEXT,
        "tools": {TEXT: TEXT},
        "matrix_task": TEXT,
        "matrix": {TEXT: TEXT, "tabs": TEXT},
        "docs_pages_read": [TEXT],
        "page_hashes": {TEXT: out},
        "downloads": [Package(ecosystem=TEXT, name=TEXT, version=TEXT + out)],
    }
    attempts = [run(letter, attempt=n, **fields) for n, letter in enumerate("gpbbb", 1)]
    other = fields | {"matrix": {TEXT: TEXT, "tabs": "other"}}
    attempts += [run("h", "b", attempt, **other) for attempt in range(1, 6)]
    return sweep(out, attempts, events=_events)
