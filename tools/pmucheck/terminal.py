"""Summaries for people at a terminal."""

from typing import TextIO

from .report import Report


def summarize(report: Report, file: TextIO, target: str = "") -> None:
    for check in report.failed:
        print(f"{check.status} {check.id}: {check.cause}", file=file)
    counts = ", ".join(f"{count} {outcome.value}" for outcome, count in report.counts.items())
    print(f"{report.verdict.value} on target {target}: {report.problem or counts}", file=file)
