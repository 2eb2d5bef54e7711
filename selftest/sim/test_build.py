"""The simulator's build scripts, as far as they go without downloading or compiling."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SIM = Path(__file__).parents[2] / "sim"


@pytest.fixture
def script(tmp_path):
    def run(path, *arguments, **environment):
        environment = {**os.environ, "PMUCHECK_CACHE": str(tmp_path / "cache"), **environment}
        return subprocess.run([path, *arguments], env=environment, capture_output=True, text=True,
                              timeout=60)
    return run


def refused(done, cause):
    return done.returncode == 2 and cause in done.stderr and not done.stdout


def test_path_follows_content_and_not_place(script, tmp_path):
    copy = shutil.copytree(SIM, tmp_path / "some where" / "sim")
    path = script(SIM / "build.sh", "--path").stdout
    assert path.startswith(str(tmp_path / "cache")) and not (tmp_path / "cache").exists()
    assert script(copy / "build.sh", "--path").stdout == path
    (copy / "model" / "added.c").write_text("int added;\n")
    assert script(copy / "build.sh", "--path").stdout != path


def test_unknown_flag(script):
    assert refused(script(SIM / "build.sh", "--fast"), "usage:")


def test_wrong_tarball_leaves_nothing_behind(script, tmp_path):
    tarball = tmp_path / "qemu.tar.xz"
    tarball.write_text("something else")
    assert refused(script(SIM / "build.sh", PMUCHECK_QEMU_TARBALL=str(tarball)), "SHA-256")
    assert not list((tmp_path / "cache" / "built").iterdir())


def test_cache_that_cannot_be_made(script, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert refused(script(SIM / "build.sh"), "set PMUCHECK_CACHE")


def test_cache_path_that_qemu_cannot_build_under(script, tmp_path):
    assert refused(script(SIM / "build.sh", PMUCHECK_CACHE=str(tmp_path / "a b")), "a space")


def test_missing_packages_are_named(script, tmp_path):
    done = script(SIM / "build.sh", PKG_CONFIG_LIBDIR=str(tmp_path), PKG_CONFIG_PATH="")
    assert refused(done, "libglib2.0-dev libpixman-1-dev zlib1g-dev")


def test_kernel_package_that_is_none(script, tmp_path):
    package = tmp_path / "linux.deb"
    package.write_text("something else")
    assert refused(script(SIM / "linux" / "build.sh", "kernel", package), "linux.deb")


def test_profile_that_linux_is_not_checked_on(script):
    assert refused(script(SIM / "linux" / "check.sh", "pentium"), "pentium is not one of")
