"""Rackmill installed outside the checkout, and run among a user's own files."""

import shutil
import sys
import sysconfig
import venv

import pytest
from support import REPOSITORY, rows_of, run


def install(folder, requirement):
    """Makes an environment with its own Rackmill, which borrows this one's dependencies."""
    venv.create(folder)
    python = folder / "bin/python"
    run(
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        requirement,
        command=[sys.executable],
    )
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("source")
    listed = run("ls-files", "-co", "--exclude-standard", command=["git"], cwd=REPOSITORY).stdout
    for name in listed.splitlines():
        if (REPOSITORY / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*arguments, command=git, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=pytest.mark.slow)])
def installed(request, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "git":
        return install(folder / "env", f"git+file://{source}")
    run("-m", "pip", "wheel", "--no-deps", "-w", folder, source, command=[sys.executable])
    return install(folder / "env", next(folder.glob("*.whl")))


@pytest.fixture
def users_folder(tmp_path):
    for name in ("trainer.py", "engine.py", "cluster/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('the user file ran')")
    return tmp_path


def test_the_command_ignores_the_users_files(installed, users_folder, pristine_dataset):
    command = {"command": [installed / "rackmill"], "cwd": users_folder}
    run("gen", "--games", 300, "--seed", 7, "--out", "d", **command)
    run("label", "d", env={"PYTHONPATH": str(users_folder)}, **command)
    run(
        "-m", "rackmill", "verify", "d", "--local", command=[installed / "python"], cwd=users_folder
    )
    assert rows_of(users_folder / "d") == rows_of(pristine_dataset)
    assert list(installed.parent.glob("lib/*/site-packages/engine/builtin/NOTICE"))


def test_import_names_the_file_that_hides_a_package(installed, users_folder):
    python = [installed / "python"]
    result = run("-c", "import rackmill", command=python, cwd=users_folder, status=1)
    assert f"{users_folder}/cluster/__init__.py hides" in result.stderr
