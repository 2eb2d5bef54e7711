"""The group `lbr` on the simulator. Each CPU of a boot has a fault of its own."""

import pytest

from machine import run


def statuses(result, status):
    return {check.id for check in result.report.checks
            if check.group == "lbr" and check.status == status}


@pytest.mark.parametrize("profile, least, particular", [
    ("genoa", 9, "lbr.unfused"),
    ("milan", 2, "lbr.brs_sample"),
    ("skylake", 12, "lbr.call_stack"),
    ("sapphirerapids", 14, "lbr.depth_choice"),
])
def test_each_mechanism_passes_under_noise(profile, least, particular):
    result = run("--cpu", profile, "--smp", 1, "--noise", 1, "run=lbr.*")
    assert result.status == 0, result
    assert len(statuses(result, "pass")) >= least
    assert particular in statuses(result, "pass")


def test_each_fault_fails_the_check_of_its_rule_alone():
    causes = {
        "lbr.depth": "alias:0xc001031c:0xc001031e",
        "lbr.record": "deaf:0xc000010f:0x40",
        "lbr.controls": "stuck0:0xc000010e:0x4",
        "lbr.ring_filter": "deaf:0xc000010e:0x2",
        "lbr.kind_filter": "deaf:0xc000010e:0x100",
    }
    faults = [f"--fault={fault}@{cpu}" for cpu, fault in enumerate(causes.values())]
    result = run("--cpu", "genoa", "--smp", len(causes), *faults, "run=lbr.*")
    assert {check.id: check.failed_cpus for check in result.report.failed} == {
        check_id: {cpu} for cpu, check_id in enumerate(causes)}, result
