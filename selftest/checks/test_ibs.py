"""IBS on the simulator: healthy parts pass, and a broken one is reported at the cause."""

import pytest

from machine import run

IBS = "run=ibs.*"


def remarks(report):
    return {check.id for check in report.checks if check.warnings or check.excused}


@pytest.mark.parametrize("machine, optional", [
    (["--cpu", "turin", "--x2apic", "--smp", "2"], ["ibs.latency_filter", "ibs.fetch_l3_filter"]),
    (["--cpu", "excavator"], ["ibs.resync", "ibs.fetch_refill"]),
    (["--cpu", "k10"], ["ibs.period_in_ops"]),
])
def test_an_ideal_part_passes_without_a_remark(machine, optional):
    result = run(*machine, IBS)
    assert result.status == 0 and not remarks(result.report), result
    assert all(result.report[check].status == "pass" for check in optional)


@pytest.mark.parametrize("profile, fault, check, word", [
    ("genoa", "gp:0xc001103b", "ibs.registers", "reg=IbsBrTarget"),
    ("excavator", "gp:0xc001103d", "ibs.registers", "reg=IbsOpData4"),
    ("genoa", "stuck1:0xc001103b:0x400000000000", "ibs.branch_target", "reg=IbsBrTarget"),
    ("genoa", "deaf:0xc0011033:0x80000", "ibs.period_in_ops", "CntCtl"),
])
def test_the_first_failure_is_the_cause(profile, fault, check, word):
    result = run("--cpu", profile, "--fault", fault, IBS)
    report = result.report
    assert result.status == 1 and len(report.checks) == report.planned, result
    assert report.failed[0].id == check and word in report.failed[0].cause, result


def test_either_value_of_a_stuck_address_bit_fails():
    faults = [f"{stuck}:{register:#x}:0x10000" for stuck in ("stuck0", "stuck1")
              for register in (0xC0011034, 0xC0011039)]
    words = [word for cpu, fault in enumerate(faults, 1) for word in ("--fault", f"{fault}@{cpu}")]
    report = run("--smp", "5", *words, "run=ibs.data_address").report
    assert {cpu for check in report.failed for cpu in check.failed_cpus} == {1, 2, 3, 4}


def test_an_invalid_lvt_offset_warns_and_sampling_skips():
    result = run("--fault", "stuck0:0xc001103a:0x100", IBS)
    assert result.status == 0 and remarks(result.report) == {"ibs.lvt_offset"}, result
    assert result.report["ibs.sample"].status == "skip"


def test_errata_are_known_on_their_own_part_and_fail_on_another():
    errata = {"amd-1197-ibs-zero-address": "ibs.fetch_not_null",
              "amd-1238-ibs-icmiss": "ibs.fetch_hits",
              "amd-1347-ibs-page-size": "ibs.fetch_page_size"}
    words = [word for name in errata for word in ("--fault", name)]
    milan = run("--cpu", "milan", *words, "run=ibs.fetch_*")
    assert milan.status == 0 and remarks(milan.report) == set(errata.values()), milan
    genoa = run("--cpu", "genoa", *words, "run=ibs.fetch_*").report
    for name, check in errata.items():
        assert genoa[check].failures and any(name in hint for hint in genoa[check].hints)


def test_erratum_420_does_not_spoil_the_next_round():
    result = run("--cpu", "k10", "--fault", "amd-420-ibs-stuck-interrupt", "run=ibs.stop",
                 "repeat=2")
    assert result.status != 1 and remarks(result.report) == {"ibs.stop"}, result


def test_noise_fails_no_cpu():
    result = run("--cpu", "bulldozer", "--noise", "1", "--smp", "4", IBS)
    assert result.status == 0, result
