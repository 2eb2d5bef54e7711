"""Finds the reports in logs, which may hold other text, several boots and several runs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from .console import VERSION_LINE, LineSplitter
from .errors import UsageError
from .parser import Parser
from .report import Report

MAX_LOG_MIB = 256
MAX_LOG_BYTES = MAX_LOG_MIB << 20
CHUNK_BYTES = 1 << 16


class Boots:
    """Sorts a console's lines into one report for each boot."""

    def __init__(self) -> None:
        self.reports: list[Report] = []
        self._parser: Parser | None = None

    def feed(self, line: str) -> bool:
        """Returns whether the line is part of a report, which is then the last one."""
        if line == VERSION_LINE:
            self._parser = Parser()
            self.reports.append(self._parser.report)
        if self._parser is None or self._parser.report.ended:
            return False
        self._parser.feed(line)
        return True

    def runs(self) -> list[Report]:
        """The reports, less the unfinished ones that the next boot started again."""
        runs: list[Report] = []
        for report in self.reports:
            if runs and _starts_again(report, runs[-1]):
                earlier = runs.pop()
                report.restarts, earlier.restarts = earlier.restarts, []
                report.restarts.append(earlier.position)
            runs.append(report)
        return runs


def _starts_again(later: Report, earlier: Report) -> bool:
    """No failure is dropped this way: the later boot must show each of the earlier one's."""
    same_machine = not earlier.board or (earlier.board, earlier.cpu) == (later.board, later.cpu)
    failures_kept = {check.id for check in earlier.failed} <= {check.id for check in later.failed}
    return not earlier.ended and same_machine and failures_kept


def runs_in(chunks: Iterable[bytes]) -> list[Report]:
    boots = Boots()
    splitter = LineSplitter()
    for chunk in chunks:
        for line in splitter.feed(chunk):
            boots.feed(line)
    for line in splitter.finish():
        boots.feed(line)
    return boots.runs()


def _chunks(path: Path, file: BinaryIO) -> Iterator[bytes]:
    # A file's size is known at once; a pipe's only as it is read.
    size = path.stat().st_size
    total = 0
    while max(size, total) <= MAX_LOG_BYTES:
        chunk = file.read(CHUNK_BYTES)
        if not chunk:
            return
        total += len(chunk)
        yield chunk
    raise UsageError(f"{path} is over the limit of {MAX_LOG_MIB} MiB for a log")


def find_runs(path: Path) -> list[Report]:
    with path.open("rb") as file:
        runs = runs_in(_chunks(path, file))
    for number, report in enumerate(runs, 1):
        report.name = str(path) if len(runs) == 1 else f"{path} (run {number})"
    return runs


def read_runs(path: Path) -> list[Report]:
    runs = find_runs(path)
    if not runs:
        raise UsageError(f"{path} holds no report: it has no line '{VERSION_LINE}'")
    return runs
