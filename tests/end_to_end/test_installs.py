"""Varco installed in a new virtual environment, away from the checkout.

So that no network is needed, pip, the build tool and the dependencies are those of this one.
"""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.sandbox import KEY, Client, environment, read_until_ready, running
from tests.support.servers import free_port
from tests.support.shared import CHECKOUT

PACKAGES = ["varco", "gateway", "jobs", "migrations", "schemas", "sdi_client", "wsgi.py"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
AWAY = {name: value for name, value in environment().items() if name != "PYTHONPATH"}


def call(*command, cwd=None):
    return subprocess.check_output(command, cwd=cwd, env=AWAY)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a clone would get if the checkout were committed now."""
    folder = tmp_path_factory.mktemp("repository")
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "varco-*", "tests")
    shutil.copytree(CHECKOUT, folder, dirs_exist_ok=True, ignore=unwanted)
    shutil.copy(CHECKOUT / ".gitignore", folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        call(*git, *step, cwd=folder)
    return folder


def new_environment(folder):
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # The .pth files there are not read, so an editable install of Varco stays out of sight.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_sandbox(source, repository, tmp_path):
    programs = new_environment(tmp_path / "venv")
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(
            sys.executable,
            "-m",
            "hatchling",
            "build",
            "-t",
            "wheel",
            "-d",
            tmp_path,
            cwd=repository,
        )
        [package] = tmp_path.glob("*.whl")
    call(programs / "python", "-m", "pip", "install", "--ignore-installed", *OFFLINE, package)

    where = call(programs / "python", "-c", "import varco; print(varco.__file__)", cwd=tmp_path)
    installed = Path(where.decode()).parents[1]
    assert installed.is_relative_to(tmp_path)
    tracked = call("git", "ls-files", *PACKAGES, cwd=repository).decode().split()
    assert [file for file in tracked if not (installed / file).exists()] == []

    port = free_port()
    command = [programs / "varco", "sandbox", "--port", str(port), "--api-key", KEY, "--no-samples"]
    with (
        running(command, cwd=tmp_path, env=AWAY) as process,
        Client(f"http://127.0.0.1:{port}") as client,
    ):
        read_until_ready(process)
        sample = call(programs / "varco", "sample", "--recipient", "SCARTO0", cwd=tmp_path)
        assert client.reaches(client.accept(sample), "rejected")["findings"][0]["code"] == "00311"
