"""Each private part of Ray that Rackmill relies on is still where it was."""

import inspect
import pkgutil
import re
import tomllib

import pytest
import ray

from tests.support.helpers import REPOSITORY

CURE = f"in Ray {ray.__version__}; mend cluster/on_ray/internals.py before allowing this version"
PACKAGES = ("rackmill", "cluster", "trainer", "workers", "labelers", "schemas", "engine")


def find(name):
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(f"{name} has moved {CURE}")


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ray._private.utils:read_ray_address", 0),
        ("ray._private.state:available_resources_per_node", 0),
        ("ray._raylet:AuthenticationTokenLoader.instance", 0),
        ("ray._raylet:AuthenticationTokenLoader.reset_cache", 1),
        ("ray.train.v2.api.data_parallel_trainer:DataParallelTrainer._register_sigint_handler", 2),
    ],
)
def test_a_private_function_takes_what_it_is_given(name, parameters):
    try:
        inspect.signature(find(name)).bind(*[None] * parameters)
    except TypeError:
        pytest.fail(f"{name} takes other arguments {CURE}")


@pytest.mark.parametrize(
    ("module", "text"),
    [
        ("ray._private.ray_constants", "ENABLE_RAY_CLUSTERS_ENV_VAR ="),
        ("ray._private.ray_constants", "ENABLE_RAY_CLUSTER ="),
        ("ray._common.constants", "__internal_head__"),
        ("ray.dashboard.modules.usage_stats.usage_stats_head", "ray_bootstrap_config.yaml"),
        ("ray.autoscaler._private.commands", "~/ray_bootstrap_config.yaml"),
        ("ray.actor", "def __ray_ready__"),
    ],
)
def test_a_private_name_is_still_in_use(module, text):
    assert text in inspect.getsource(find(module)), f"{module} has lost {text} {CURE}"


def test_no_other_module_reaches_into_ray_or_uses_mocks():
    private = re.compile(r"\bray\.(\w+\.)*(_|v2\b)|from ray\S* import _|__ray_|__internal|unittest")
    files = (file for package in PACKAGES for file in (REPOSITORY / package).rglob("*.py"))
    found = [file.name for file in files if private.search(file.read_text())]
    assert found == ["internals.py"]


def test_the_package_allows_only_the_minor_version_that_is_tested():
    major, minor, _ = ray.__version__.split(".")
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert f"ray>={major}.{minor},<{major}.{int(minor) + 1}" in project["dependencies"]
