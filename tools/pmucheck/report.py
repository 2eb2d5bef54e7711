"""A report as data. docs/report.md has the format; parser.py fills these in."""

import enum
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from . import cpulist


class Verdict(enum.Enum):
    """From the worst to the best."""

    FAIL = "FAIL"
    ERROR = "ERROR"
    NONE = "NO VERDICT"
    NO_PMU = "NO-PMU"
    PASS = "PASS"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self]


_EXIT_STATUS = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.ERROR: 2, Verdict.NO_PMU: 3,
                Verdict.NONE: 4}
SIMULATOR_BOARD = "pmucheck simulator"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


def group_of(check_id: str) -> str:
    return check_id.partition(".")[0]


class Outcome(enum.Enum):
    FAIL = "fail"
    ERROR = "error"
    KNOWN = "known"
    SKIP = "skip"
    PASS = "pass"


@dataclass(slots=True)
class Evidence:
    """A `# fail` or `# warn` line: its leading key=value words, and the text after them."""

    line: str
    fields: dict[str, str]
    text: str

    @property
    def cpus(self) -> frozenset[int]:
        return cpulist.parse(self.fields.get("cpus", ""))


@dataclass(slots=True)
class Check:
    number: int = 0
    id: str = ""
    outcome: Outcome = Outcome.PASS
    reason: str = ""  # of a skip or a known failure
    rule: str = ""
    failures: list[Evidence] = field(default_factory=list)
    warnings: list[Evidence] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # from its `# run` line to its result

    @property
    def group(self) -> str:
        return group_of(self.id)

    @property
    def failed(self) -> bool:
        return self.outcome in (Outcome.FAIL, Outcome.ERROR)

    @property
    def failed_cpus(self) -> frozenset[int]:
        return frozenset().union(*(failure.cpus for failure in self.failures))

    @property
    def status(self) -> str:
        """The outcome's name, with "warn" for a pass that has warnings."""
        return "warn" if self.outcome is Outcome.PASS and self.warnings else self.outcome.value

    @property
    def cause(self) -> str:
        """The one line that best explains the status."""
        causes = [*self.errors, self.reason, *(item.line for item in self.failures),
                  *(item.line for item in self.warnings)]
        return next(filter(None, causes), "")


@dataclass(slots=True)
class Measure:
    id: str
    fields: dict[str, str]


@dataclass(slots=True)
class CoreType:
    """A `# pmu:` line, and the `# cpuid:` and `# msr:` lines under it without their labels."""

    fields: dict[str, str]
    cpuid: list[str] = field(default_factory=list)
    msrs: list[str] = field(default_factory=list)

    @property
    def cpus(self) -> frozenset[int]:
        return cpulist.parse(self.fields.get("cpus", ""))


@dataclass(slots=True)
class Report:
    name: str = ""  # where it was read from
    lines: list[str] = field(default_factory=list)
    planned: int | None = None
    version: str = ""
    vendor: str = ""
    cpu: dict[str, str] = field(default_factory=dict)
    board: str = ""
    core_types: list[CoreType] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    warnings: list[tuple[str, Evidence]] = field(default_factory=list)  # with the check's ID
    measures: list[Measure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    running: str = ""  # the check that has started and has no result yet
    ended: bool = False  # its verdict line arrived, sound or not
    verdict: Verdict = Verdict.NONE
    damage: str = ""
    restarts: list[str] = field(default_factory=list)  # where each earlier boot stopped

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.failed]

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(check.outcome for check in self.checks)

    @property
    def cpus(self) -> frozenset[int]:
        return cpulist.parse(self.cpu.get("cpus", "")).union(
            *(core_type.cpus for core_type in self.core_types))

    @property
    def simulated(self) -> bool:
        return SIMULATOR_BOARD in self.board

    @property
    def position(self) -> str:
        if self.running:
            return f"during {self.running}"
        return f"after {self.checks[-1].id}" if self.checks else "before the first check"

    @property
    def problem(self) -> str:
        """Why there is no verdict; empty if there is one."""
        if self.verdict is not Verdict.NONE:
            return ""
        if not self.lines:
            return "no report arrived"
        return self.damage or f"the report is cut short {self.position}"

    def __getitem__(self, check_id: str) -> Check:
        for check in self.checks:
            if check.id == check_id:
                return check
        raise KeyError(check_id)
