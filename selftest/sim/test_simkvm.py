"""The target sim-kvm, up to the boot. `make sim-kvm` does the rest, and takes minutes."""

import pytest
from machine import pmucheck


def dry_run(*arguments):
    return pmucheck("run", "--dry-run", "--target", "sim-kvm", *arguments)


def test_boots_the_chosen_debian_kernel():
    done = dry_run("--kernel", "6.1")
    assert done.status == 0 and "/linux-6.1-" in done.stdout and "pmusim,cpuid=" in done.stdout


def test_host_runs_on_one_thread():
    assert "-accel tcg,thread=single " in dry_run("--smp", "2").stdout


@pytest.mark.parametrize("arguments, cause", [
    (["--kernel", "5.4"], "6.12, 6.1 or a file"),
    (["--kernel", __file__], "neither a bzImage nor a .deb"),
    (["--cpu", "skylake"], "needs an AMD CPU"),
])
def test_refuses(arguments, cause):
    done = dry_run(*arguments)
    assert done.status == 2 and cause in done.stderr
