"""`qs show`, `qs report`, `qs diff` and `qs merge`: what to do with finished runs."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quickstarted.errors import UsageError

if TYPE_CHECKING:
    from quickstarted.results import Results


def show(
    trace: Annotated[
        Path, typer.Argument(metavar="TRACE", help="A trace.jsonl, or a folder with one in it.")
    ],
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Print all output, of commands that succeeded too.")
    ] = False,
) -> None:
    """Print one attempt as a transcript."""
    from quickstarted.report.reading import find_trace, read_trace
    from quickstarted.report.timeline import transcript

    path = find_trace(trace)
    events = read_trace(path)
    if not events:
        raise UsageError(f"{path} holds no events of a trace. Name an attempt's trace.jsonl.")
    print(transcript(events, verbose))


def report(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...",
            show_default=False,
            help="Runs, or a folder of runs; several give a trend. Default: the latest run.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: report.html in the newest run's folder."),
    ] = None,
) -> None:
    """Write a run as one self-contained HTML file."""
    from quickstarted.report import files, html
    from quickstarted.report.reading import find_runs

    found = {source.file.resolve(): source for source in find_runs(runs or [_latest()])}
    if out and out.resolve() in found:
        raise UsageError(f"--out {out} would overwrite the results. Name an HTML file.")
    sources = sorted(found.values(), key=lambda source: source.results.generated_at)
    out = out or sources[-1].directory / files.REPORT_HTML
    files.write_text(out, html.render(sources))
    print(f"Report: {out}")


def _latest() -> Path:
    """With `run.out` in the config, .quickstarted/runs holds only the runs before the latest."""
    from quickstarted.report import files, history
    from quickstarted.task.config import load_config

    out = load_config().run.out
    return out if out and (out / files.RESULTS).is_file() else history.latest()


def diff(
    before: Annotated[
        Path, typer.Argument(metavar="A", help="The earlier run: its folder or results.json.")
    ],
    after: Annotated[Path, typer.Argument(metavar="B", help="The later run.")],
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 if a task got worse.")
    ] = False,
) -> None:
    """Compare two runs, and list the pages and packages that changed."""
    from quickstarted.report.comparison import describe_diff
    from quickstarted.report.reading import load_results

    text, regressed = describe_diff(load_results(before), load_results(after))
    print(text)
    raise typer.Exit(int(regressed and fail_on_regression))


def merge(
    shards: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Every shard, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the whole run.")],
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    github_summary: Annotated[
        bool, typer.Option("--github-summary", help="Write a job summary and annotations.")
    ] = False,
    exit_status: Annotated[
        bool, typer.Option("--exit-status", help="Exit as `qs run` would have for the whole.")
    ] = False,
) -> None:
    """Join the shards of a sweep into one run."""
    from quickstarted.report import files, text
    from quickstarted.report.merge import merge_shards
    from quickstarted.verdict import summary

    results = merge_shards(shards, out)
    print(f"{text.summary(results)}\nReport: {out / files.REPORT_HTML}")
    export(results, junit, github_summary)
    raise typer.Exit(summary.exit_status(results) if exit_status or results.interrupted else 0)


def export(results: Results, junit: Path | None, github_summary: bool) -> None:
    """What `--junit` and `--github-summary` ask for."""
    if junit:
        from quickstarted.report.junit import write_junit

        write_junit(results, junit)
    if github_summary:
        from quickstarted.report.github import publish

        publish(results)
