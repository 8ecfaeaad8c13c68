"""Rackmill installed outside the checkout, and run among a user's own files."""

import json
import shutil
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from engine.scrabble.native import core
from tests.chess.support import serving
from tests.support.helpers import COMMAND, REPOSITORY, rows_of, run


def make_environment(folder):
    """One that borrows this environment's dependencies, but not its editable Rackmill."""
    venv.create(folder)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def pip(*arguments):
    run("-m", "pip", *arguments, command=[sys.executable])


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


# A real install compiles the core, so the quick tests copy the one that is already built.
@pytest.fixture(
    scope="module",
    params=["copy", *(pytest.param(way, marks=pytest.mark.slow) for way in ("wheel", "git"))],
)
def installed(request, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    packages, python = make_environment(folder), folder / "bin/python"
    if request.param == "copy":
        shutil.copytree(source, packages, dirs_exist_ok=True)
        shutil.copytree(Path(core.__file__).parents[1], packages / "engine", dirs_exist_ok=True)
        script = Path(shutil.copy(COMMAND, folder / "bin"))
        script.write_text(f"#!{python}\n" + script.read_text())
    elif request.param == "wheel":
        pip("wheel", "--no-deps", "-w", folder, source)
        pip("--python", python, "install", "--no-deps", next(folder.glob("*.whl")))
    else:
        pip("--python", python, "install", "--no-deps", f"git+file://{source}")
    return folder / "bin"


@pytest.fixture
def users_folder(tmp_path):
    for name in ("trainer.py", "engine.py", "cluster/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('the user file ran')")
    return tmp_path


@pytest.mark.slow
def test_the_command_ignores_the_users_files(installed, users_folder, pristine_dataset):
    command = {"command": [installed / "rackmill"], "cwd": users_folder}
    run("gen", "--games", 300, "--seed", 7, "--out", "d", **command)
    run("label", "d", env={"PYTHONPATH": str(users_folder)}, **command)
    run(
        "-m", "rackmill", "verify", "d", "--local", command=[installed / "python"], cwd=users_folder
    )
    assert rows_of(users_folder / "d") == rows_of(pristine_dataset)
    assert list(installed.parent.glob("lib/*/site-packages/engine/scrabble/builtin/NOTICE"))


@pytest.mark.slow
def test_an_installed_package_goes_from_games_to_a_match(installed, tmp_path):
    def rackmill(line):
        return run(*line.split(), command=[installed / "rackmill"], cwd=tmp_path).stdout

    rackmill("gen --games 100 --out d --local")
    rackmill("train d --out run --preset tiny --steps 2 --local")
    rackmill("export run --out net.onnx")
    result = json.loads(rackmill("match net:net.onnx,top=2 hasty --pairs 2 --local --json"))
    assert (result["pairs"], result["players"][0][:11]) == (2, "net:sha256:")


def test_an_installed_package_serves_the_page_and_its_net(installed):
    with serving(command=[installed / "rackmill"]) as address:
        for name in ("", "main.js", "board/cm-chessboard.js", "board/pieces.svg"):
            assert urlopen(address + name).status == 200
        asked = Request(f"{address}api/reply", b'{"moves": [], "elo": 1500}')
        asked.add_header("Content-Type", "application/json")
        assert len(json.load(urlopen(asked))["moves"]) == 1


def test_import_names_the_file_that_hides_a_package(installed, users_folder):
    python = [installed / "python"]
    result = run("-c", "import rackmill", command=python, cwd=users_folder, status=1)
    assert f"{users_folder}/cluster/__init__.py hides" in result.stderr
