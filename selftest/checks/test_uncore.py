"""AMD's shared counters on the simulator."""

import re

import pytest

from machine import run

UNCORE = "run=uncore.*"
TWO_SOCKETS = ("--", "-smp", "8,sockets=2,dies=2")
LAST_FABRIC_REGISTER = 0xC001025F


@pytest.mark.parametrize("profile, units", [("genoa", ["nb", "llc", "umc"]),
                                            ("jaguar", ["nb", "llc"])])
def test_two_ideal_sockets_pass_without_a_warning(profile, units):
    result = run("--cpu", profile, "--x2apic", UNCORE, *TWO_SOCKETS)
    report = result.report
    assert result.status == 0 and not any(check.warnings for check in report.checks), result
    assert all(report[f"uncore.{unit}_shared"].status == "pass" for unit in units)


def test_a_select_that_drops_writes_fails_once():
    result = run("--cpu", "bulldozer", "--fault", "ignore:0xc0010244", UNCORE)
    assert [check.id for check in result.report.failed] == ["uncore.nb_holds"], result
    assert "counter=2" in result.report.failed[0].cause
    assert result.report["uncore.nb_enable"].status == "pass"


def test_a_broken_cache_is_blamed_on_its_own_cpus():
    result = run("--fault", "stuck1:0xc0010233:0x100@5", UNCORE, *TWO_SOCKETS)
    assert [check.id for check in result.report.failed] == ["uncore.llc_holds"], result
    assert set(result.report.failed[0].failed_cpus) <= {4, 5}


def test_63_listed_fabric_counters_cause_no_write_past_the_bank():
    result = run("--fault", "cpuid:0x80000022:ebx:0x30fd06", "run=uncore.nb_*", "trace=1")
    assert [check.id for check in result.report.failed] == ["uncore.nb_listed"], result
    assert "63" in result.report.failed[0].cause
    written = {int(address, 16) for address in re.findall(r"wrmsr (0xc00102\w\w)", result.stdout)}
    assert max(written) == LAST_FABRIC_REGISTER
