import os
import shutil
from pathlib import Path

import pytest

import rackmill
from engine.scrabble.words.lexicon_files import load_lexicon
from tests.support.helpers import REPOSITORY, toy_files
from tests.support.nodes import is_isolated, run_isolated

# Both are read on import. Tests run side by side, so each keeps to one thread.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OMP_NUM_THREADS="1")

REFERENCE = Path(os.environ.get("RACKMILL_REFERENCE", REPOSITORY / "../shared/reference")).resolve()
NO_REFERENCE = f"there is no reference data in {REFERENCE}; set RACKMILL_REFERENCE"


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_REFERENCE in report.longrepr[2] for report in skipped):
        terminalreporter.write_line(
            f"{count} REFERENCE TESTS WERE SKIPPED: {NO_REFERENCE}", red=True
        )


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if pyfuncitem.get_closest_marker("isolated") and not is_isolated():
        run_isolated(pyfuncitem.nodeid)
        return True
    return None


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Tests use their own cache, and never a cluster that the machine belongs to."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RACKMILL_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("RAY_ADDRESS", "local")
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        # Nor the machine's own keys, nor any store or download but those that they start.
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
        patch.setenv("RACKMILL_LEXICON_SOURCE", "http://127.0.0.1:1")
        yield


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # slow to import, and few tests need it

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip(NO_REFERENCE)
    return REFERENCE


@pytest.fixture(scope="session")
def nwl18(reference):
    return load_lexicon(reference / "NWL18.kwg")


@pytest.fixture(scope="session")
def builtin():
    return load_lexicon()


@pytest.fixture(scope="session")
def toy_options(tmp_path_factory):
    """Keyword arguments that name a small lexicon with a long tile and an accented one."""
    return toy_files(tmp_path_factory.mktemp("toy"), "small")


@pytest.fixture(scope="session")
def toy(toy_options):
    return load_lexicon(**toy_options)


@pytest.fixture(scope="session")
def wide_options(tmp_path_factory):
    """32 letters, and so few words that players often exchange or pass."""
    return toy_files(tmp_path_factory.mktemp("wide"), "wide")


@pytest.fixture(scope="session")
def wide(wide_options):
    return load_lexicon(**wide_options)


@pytest.fixture(scope="session")
def pristine_dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("pristine") / "games"
    rackmill.generate(path, 300, seed=7, shard_games=100, local=True)
    rackmill.label(path, local=True)
    return path


@pytest.fixture
def dataset(pristine_dataset, tmp_path):
    """Three labelled shards of 100 built-in games, free to be changed."""
    return Path(shutil.copytree(pristine_dataset, tmp_path / "dataset"))
