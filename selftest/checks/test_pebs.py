"""The group `pebs` on the simulator."""

import pytest

from machine import run


@pytest.mark.parametrize("profile, least", [("core2", 9), ("sapphirerapids", 24)])
def test_the_oldest_and_the_adaptive_format_pass_under_noise(profile, least):
    result = run("--cpu", profile, "--smp", 1, "--noise", 1, "run=pebs.*")
    assert result.status == 0, result
    assert sum(check.group == "pebs" and check.status in ("pass", "warn")
               for check in result.report.checks) >= least


@pytest.fixture(scope="module")
def skylake():
    """CPU 1 is healthy, and each of the others has one fault."""
    return run("--cpu", "skylake", "--smp", 4, "--fault", "stuck0:0x3f7:0x400000@0",
               "--fault", "ignore:0x3f1@2", "--fault", "synthetic-frontend-accepts-all@3",
               "run=pebs.*").report


def test_a_missing_frontend_bit_fails_and_an_extra_one_warns(skylake):
    check = skylake["pebs.frontend_bits"]
    assert check.failed_cpus == {0}
    assert [warning.cpus for warning in check.warnings] == [{3}]


def test_the_measured_mask_is_printed_beside_the_documented_one(skylake):
    masks = next(each.fields for each in skylake.measures if each.id == "pebs.frontend_bits")
    assert (masks["measured"], masks["documented"]) == ("0x3fff17", "0x7fff17")


def test_a_dead_enable_register_fails_once(skylake):
    assert [check.id for check in skylake.failed if 2 in check.failed_cpus] == ["pebs.registers"]


def test_a_healthy_skylake_neither_fails_nor_warns(skylake):
    assert not [evidence.line for check in skylake.checks
                for evidence in check.failures + check.warnings if 1 in evidence.cpus]


def test_architectural_pebs_skips_with_that_reason():
    result = run("--cpu", "future-intel", "--smp", 1, "run=pebs.record")
    assert "architectural PEBS" in result.report["pebs.record"].reason, result
