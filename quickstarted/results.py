"""The shape of results.json. Fields are only ever added; unknown ones are kept."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, model_validator

from quickstarted.events import Correction, PlanEntry, Tokens

SCHEMA_VERSION = "2.0"
MOST_ATTEMPTS = 1_000_000  # in one sweep

Provenance = Literal["documented", "adapted", "improvised"]
# Readers of the file expect a string here, so an unknown name is "" and never null.
Name = Annotated[str, BeforeValidator(lambda name: "" if name is None else name)]


class Classification(StrEnum):
    PASSED = "passed"
    DOCS_GAP = "docs_gap"
    BUDGET_EXHAUSTED = "budget_exhausted"
    INFRA_ERROR = "infra_error"
    HARNESS_ERROR = "harness_error"
    AGENT_REFUSAL = "agent_refusal"
    SKIPPED = "skipped"

    @property
    def evidential(self) -> bool:
        """Whether it says something about the docs, and so counts in the pass rate."""
        return self in (Classification.PASSED, Classification.DOCS_GAP)


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Blame(Record):
    url: str  # with the block's anchor
    heading: str | None = None
    block: str | None = None  # the block's text
    file: str | None = None  # relative to the project root
    line: int | None = None  # the failing command's line in `file`
    block_line: int | None = None  # its line in `block`
    before: str = ""
    after: str = ""
    guess: bool = False


class Failure(Record):
    """The command that decided a run which did not pass."""

    phase: Literal["setup", "step", "check"]
    number: int | None = None
    command: str
    line: int | None = None
    exit_code: int
    output: str


class Friction(Record):
    """Something that is wrong on a page, although the reader gets through."""

    blame: Blame
    command: str
    output: str
    way_round: list[str]
    reason: str = ""  # empty where a model's command failed and it went on


class Gap(Record):
    """One more broken example, besides the one that decided the run."""

    reason: str
    blame: Blame
    failure: Failure | None = None


class Coverage(Record):
    """How much of the pages a replay tested. Blocks that only show output are not counted."""

    blocks: int
    ran: int  # or saved
    compared: int
    not_tested: int
    sentence: str


class TaskEdit(Record):
    """A change to the task that would let an inconclusive attempt be judged."""

    file: str | None = None  # None if the task has no file of its own
    now: str = ""  # the present values, in a sentence
    yaml: str  # whole top-level keys, which replace those of the file


class Step(Record):
    command: str
    exit_code: int
    provenance: Provenance


class CheckResult(Record):
    exit_code: int
    output: str


class Package(Record):
    ecosystem: str
    name: str
    version: str
    given: bool = False


class Run(Record):
    """One attempt."""

    task: str
    attempt: int
    agent: str
    model_reported: Name = ""
    classification: Classification
    passed: bool
    evidential: bool
    stop_reason: str = ""
    turns: int = 0
    duration_seconds: float = 0.0
    backend: str = "docker"
    enforced: bool = True
    image: Name = ""
    docs_pages_read: list[str] = []
    suspect_page: str | None = None
    docs_bypass_attempts: int = 0
    success_check: CheckResult | None = None
    tokens: Tokens = Tokens()
    reason: str = ""
    advice: str | None = None  # what to do next
    notes: list[str] = []
    sandbox: str | None = None
    blame: Blame | None = None
    failure: Failure | None = None
    friction: list[Friction] = []
    steps: list[Step] = []
    plan: list[PlanEntry] = []
    coverage: Coverage | None = None
    assumptions: list[str] = []  # what page replay did for the reader although no block says so
    other_gaps: list[Gap] = []
    corrections: list[Correction] = []  # to paste, so that an inconclusive replay can go on
    task_edit: TaskEdit | None = None
    tools: dict[str, str] = {}  # the exact version of each of the task's `tools`
    matrix: dict[str, str] = {}  # this combination's value for each key of the matrix
    matrix_task: str | None = None  # the name of the task that has the matrix
    budget: str | None = None  # what ran out: a key of `budgets`, or context, memory, ...
    model: str | None = None  # as asked for
    agent_version: str | None = None  # of a coding agent
    image_id: str | None = None
    image_recipe: str | None = None  # the same wherever one of our own images was built
    prompt_hash: str | None = None
    estimated_cost_usd: float | None = None
    page_hashes: dict[str, str] = {}
    downloads: list[Package] = []
    trace: str | None = None  # relative to the folder of results.json
    task_file: str | None = None  # as `qs check` takes it


class TaskResult(Record):
    """The attempts of one task with one agent, model and image."""

    task: str
    agent: str
    model: str | None = None  # as the API reported it, else as asked for
    image: str | None = None
    image_id: str | None = None
    attempts: int
    passes: int
    evidential_runs: int
    pass_rate: float | None
    pass_rate_interval: tuple[float, float] | None = None
    discarded: dict[str, NonNegativeInt] = {}
    skipped: int = 0
    models_reported: list[str] = []
    suspect_pages: dict[str, int] = {}
    tokens: Tokens = Tokens()
    estimated_cost_usd: float | None = None
    runs: list[Run] = []

    @model_validator(mode="after")
    def _counts_agree(self) -> Self:
        if not 0 <= self.passes <= self.evidential_runs <= self.attempts <= MOST_ATTEMPTS:
            raise ValueError("its counts of passes, evidential runs and attempts do not agree")
        return self


class Environment(Record):
    python: str = ""
    platform: str = ""
    hostname: str = ""
    backend: str = "docker"


class Totals(Record):
    runs: int = 0
    tokens: Tokens = Tokens()
    estimated_cost_usd: float | None = None
    unpriced_models: list[str] = []


class Sweep(Record):
    """What was to be run, so that a resume or a merge can tell that it is the same."""

    tasks: dict[str, str]  # name: fingerprint of the task, agent, model and image
    shard: tuple[int, int] | None = None  # I of N
    left_out: list[str] = []  # tasks that --changed did not run


class Results(Record):
    schema_version: str = SCHEMA_VERSION
    quickstarted_version: str = ""
    generated_at: str = ""
    environment: Environment = Field(default_factory=Environment)
    repeat: int = 1
    duration_seconds: float = 0.0
    interrupted: bool = False
    sweep: Sweep | None = None
    totals: Totals = Field(default_factory=Totals)
    tasks: list[TaskResult] = []

    @model_validator(mode="after")
    def _sweep_is_possible(self) -> Self:
        if self.sweep:
            index, count = self.sweep.shard or (1, 1)
            if not 1 <= index <= count or len(self.sweep.tasks) * self.repeat > MOST_ATTEMPTS:
                raise ValueError("no sweep has that shard, or so many attempts")
        return self

    @property
    def runs(self) -> list[Run]:
        return [run for task in self.tasks for run in task.runs]
