"""Runs each cmocka program in build/unit/."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = sorted(path for path in (ROOT / "build/unit").glob("*") if path.is_file())


def test_the_programs_are_built():
    assert PROGRAMS, "run `make unit-tests` first"


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_program(program):
    result = subprocess.run([program], cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
