"""What a part that pmucheck does not know yet can be given: options, and private checks."""

import shutil
import subprocess

from machine import ROOT, report_in, run

NO_PERFMON_V2 = ("--fault", "cpuid:0x80000022:eax:0")


def test_assume_tests_what_cpuid_hides():
    assert run(*NO_PERFMON_V2, "run=global.gates").status == 3
    result = run(*NO_PERFMON_V2, "run=global.gates", "assume=perfmon-v2")
    assert result.status == 0 and "assume=perfmon-v2" in result.stdout, result


def test_like_lends_another_part_its_tables_and_event_measures_a_code():
    result = run("--cpu", "future-amd", "like=0x19:0x11", "event=0xc0",
                 "run=event.conditional,event.raw")
    assert result.report["event.conditional"].status != "skip" and "like=" in result.stdout
    plain = next(measure.fields for measure in result.report.measures
                 if measure.fields.get("workload") == "plain")
    counts = [int(count) for count in plain["counts"].split(",")]
    assert len(counts) == 6 and all(0 <= count - 5 * int(plain["passes"]) < 32 for count in counts)


def test_extra_builds_in_a_private_check(tmp_path):
    private = shutil.copytree(ROOT / "examples", tmp_path / "private")
    copy = shutil.copytree(ROOT, tmp_path / "copy",
                           ignore=shutil.ignore_patterns(".git", "proof", "unit-objects", "*.img"))
    subprocess.run(["make", "-C", copy, f"EXTRA={private}"], check=True, capture_output=True,
                   timeout=600)
    done = subprocess.run(["build/pmucheck", "run", "--target", "sim", "run=event.halted_cycles"],
                          cwd=copy, capture_output=True, timeout=600)
    assert report_in(done.stdout)["event.halted_cycles"].status == "pass"
