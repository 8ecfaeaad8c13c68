"""Jobs on real clusters of several nodes, with nodes, drivers and the store coming and going."""

import contextlib
import os
import pwd
import random
import re
import signal
import subprocess
import time
import urllib.request
from collections import Counter
from pathlib import Path

import psutil
import pytest
import yaml

import rackmill
from schemas.dataset import Dataset
from tests.support.helpers import REPOSITORY, actors_of, refusal, rows_of, run, start, wait_until
from tests.support.nodes import RAY, UNSHARE, add_node, start_head
from tests.support.s3_server import SECRET, Relay, is_listening, s3_server, settings

pytestmark = [pytest.mark.slow, pytest.mark.isolated]


def gen(out, games, *options):
    return "gen", "--games", games, "--seed", 7, "--shard-games", 100, "--out", out, *options


def endless_gen(out, *options):
    return start(*gen(out, "1M", *options))


def shard_count(location):
    dataset = Dataset.find(location)
    return len(dataset.shards()) if dataset else 0


def wait_for_a_shard(location):
    before = shard_count(location)
    wait_until(lambda: shard_count(location) > before, seconds=240, pause=0.5)


def undisturbed(tmp_path, games):
    rackmill.generate(tmp_path / "undisturbed", games, seed=7, local=True)
    return tmp_path / "undisturbed"


class Storm:
    """Each fault is a method. A node is added for each that is lost."""

    place = "s3://bucket/games"

    def __init__(self, relay, rng):
        self.relay, self.rng = relay, rng
        self.start_cluster()

    def start_cluster(self):
        self.head, self.nodes = start_head(), [add_node(), add_node()]
        self.driver = self.start_driver()

    def start_driver(self):
        environment = os.environ | settings(self.relay.endpoint)
        return start(*gen(self.place, "1M"), env=environment)

    def kill_an_actor(self):
        actors = wait_until(lambda: [a for node in self.nodes for a in actors_of(node.process)])
        with contextlib.suppress(psutil.NoSuchProcess):
            self.rng.choice(actors).kill()

    def cut_the_store(self):
        drops = self.relay.drops
        self.relay.is_cut.set()
        wait_until(lambda: self.relay.drops > drops)
        time.sleep(self.rng.uniform(0, 2))
        self.relay.is_cut.clear()

    def kill_a_node(self):
        self.nodes.pop(self.rng.randrange(2)).kill()
        self.nodes.append(add_node())

    def kill_the_driver(self):
        self.driver.kill()
        self.driver.wait()
        self.driver = self.start_driver()

    def run_two_drivers(self):
        first, self.driver = self.driver, self.start_driver()
        wait_until(lambda: len(set(map(job_of, self.actors())) - {None}) == 2, seconds=240, pause=1)
        for _ in range(3):
            wait_for_a_shard(self.place)
        first.terminate()
        assert first.wait(timeout=60) == 128 + signal.SIGTERM
        assert "this resumes it: rackmill gen --games 1M" in first.stderr.read()

    def kill_the_head(self):
        self.head.kill()
        assert self.driver.wait(timeout=120) != 0
        print(self.driver.stderr.read()[-600:])
        for node in self.nodes:
            node.kill()
        self.start_cluster()

    def actors(self):
        return [actor for node in self.nodes for actor in actors_of(node.process)]


def job_in(log):
    """The job of the WorkerActor that wrote this log, if one did."""
    text = Path(log).read_text()
    return re.search(r":job_id:(\w+)", text)[1] if ":actor_name:WorkerActor" in text else None


def job_of(actor):
    with contextlib.suppress(psutil.Error, StopIteration):
        return job_in(next(file.path for file in actor.open_files() if file.path.endswith(".out")))
    return None


def test_fifty_faults_change_no_row(tmp_path):
    faults = Counter(kill_an_actor=25, cut_the_store=14, kill_the_driver=4, kill_a_node=3)
    faults.update(run_two_drivers=2, kill_the_head=2)
    rng, order = random.Random(6), list(faults.elements())
    rng.shuffle(order)
    with s3_server() as endpoint:
        storm = Storm(Relay(endpoint), rng)
        os.environ.update(settings(endpoint))  # after the nodes began, so they have no keys
        for fault in order:
            wait_for_a_shard(storm.place)
            assert storm.driver.poll() is None, storm.driver.stderr.read()
            print(fault, shard_count(storm.place), flush=True)
            getattr(storm, fault)()
        wait_for_a_shard(storm.place)
        storm.driver.terminate()
        storm.driver.wait()
        games = max(Dataset(storm.place).shards()).last + 1
        run(*gen(storm.place, games))
        for node in (storm.head, *storm.nodes):
            node.kill()
        assert len(order) >= 50
        assert rows_of(storm.place) == rows_of(undisturbed(tmp_path, games))
    logs = [
        path for path in Path(os.environ["RAY_TMPDIR"]).glob("ray/*/logs/**/*") if path.is_file()
    ]
    assert logs
    assert not [path for path in logs if SECRET.encode() in path.read_bytes()]


def refused_within_a_minute(*arguments):
    started = time.monotonic()
    line = refusal(*arguments)
    assert time.monotonic() - started < 60
    return line


def test_a_cluster_that_cannot_do_the_job_says_why(pristine_dataset, tmp_path):
    start_head()
    assert "gave no worker" in refusal(*gen(tmp_path / "a", 100, "--wait-minutes", 0.05))
    training = "train", pristine_dataset, "--out", tmp_path / "run", "--preset", "tiny"
    assert "more than the 0 that this cluster" in refused_within_a_minute(*training, "--gpus", 8)
    assert "gave no 1 free CPU" in refusal(*training, "--wait-minutes", 0.05)

    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'default_worker' in sys.orig_argv[1]:\n"
        "    from engine import scrabble\n"
        "    scrabble.ENGINE_VERSION = 99\n"
    )
    node = add_node(env={"PYTHONPATH": str(tmp_path)})
    assert "scrabble engine 99" in refused_within_a_minute(*gen(tmp_path / "b", 100))
    assert re.search(
        r"FAILED +node .*scrabble engine 99.*one version",
        run("doctor", "--out", tmp_path, status=1).stdout,
    )
    node.kill()

    # This node has a folder of its own at the dataset's path, with the same files in it.
    run(*gen(tmp_path / "c", 100, "--local"))
    copy = f'cd {tmp_path} && cp -r c own && mount --bind own c && exec "$@"'
    add_node(wrapper=["unshare", "--mount", "sh", "-c", copy, "sh"])
    assert "does not share the folder" in refused_within_a_minute(*gen(tmp_path / "c", 500))
    assert shard_count(tmp_path / "c") == shard_count(tmp_path / "own") == 1


def test_gen_shows_its_rates_and_makes_room_for_a_trainer_on_s3(tmp_path):
    start_head()
    node = add_node(cores=2)
    with s3_server() as endpoint:
        os.environ.update(settings(endpoint))
        driver = endless_gen("s3://bucket/games")
        wait_until(lambda: len(actors_of(node.process)) == 2)

        def rates():
            token = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
            request = urllib.request.Request(
                f"http://127.0.0.1:{node.metrics_port}/metrics", None, token
            )
            with urllib.request.urlopen(request) as page:
                return re.findall(r'ray_rackmill_rate\{.*job="gen".*\} (\S+)', page.read().decode())

        wait_until(
            lambda: is_listening("127.0.0.1", node.metrics_port) and len(rates()) == 2, pause=2
        )
        assert all(float(rate) > 1 for rate in rates())
        options = "--preset", "tiny", "--steps", 3, "--wait-minutes", 2
        run("train", "s3://bucket/games", "--out", "s3://bucket/run", *options)
        assert driver.poll() is None
        wait_until(lambda: len(actors_of(node.process)) == 2)
        driver.kill()


def test_jobs_get_nodes_from_the_autoscaler_and_give_them_back(pristine_dataset, tmp_path):
    import ray
    from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID
    from ray.autoscaler._private.util import prepare_config

    from cluster.on_ray.node_calls import call_on_each_node, call_on_gpu_node
    from cluster.placement import Placement
    from cluster.runner import keeping_gpus

    # The shipped AWS file, with fake nodes and fewer cores.
    config = prepare_config(yaml.safe_load((REPOSITORY / "ray_cluster.yaml").read_text()))
    # By its module, since Ray's wheel lacks a file that its name would need.
    module = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
    provider = {"type": "external", "module": module, "head_node_id": FAKE_HEAD_NODE_ID}
    provider["launch_multiple"] = True
    for flag in ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"):
        provider[flag] = True
    config |= {"provider": provider, "file_mounts": {}, "idle_timeout_minutes": 0.2}
    kinds = config["available_node_types"]
    kinds["ray.head.default"], config["head_node_type"] = kinds.pop("head"), "ray.head.default"
    for name, cores in (("cpu", 1), ("gpu", 8)):
        kinds[name]["resources"] |= {"CPU": cores, "object_store_memory": 100_000_000}
    kinds["cpu"]["max_workers"] = 2
    file = Path.home() / "ray_bootstrap_config.yaml"  # where `ray up` puts it
    file.write_text(yaml.safe_dump(config))
    identity = dict.fromkeys(
        ("RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"), FAKE_HEAD_NODE_ID
    )
    flags = ("AUTOSCALER_UPDATE_INTERVAL_S", "RAY_FAKE_CLUSTER", "RAY_enable_autoscaler_v2")
    start_head(
        f"--autoscaling-config={file}",
        env=identity | dict.fromkeys(flags, "1"),
        port=6379,
    )
    ray.init()

    def has_cores(count):
        assert not ray.cluster_resources().get("GPU")
        return ray.cluster_resources().get("CPU", 0) == count

    assert has_cores(0)
    run(*gen(tmp_path / "d", 300))
    assert rows_of(tmp_path / "d") == rows_of(pristine_dataset)
    wait_until(lambda: has_cores(0), pause=1)

    driver = endless_gen(tmp_path / "d")
    wait_until(lambda: has_cores(2), pause=1)
    wait_for_a_shard(tmp_path / "d")
    driver.kill()
    wait_until(lambda: has_cores(0), pause=1)

    training = "train", tmp_path / "d", "--out", tmp_path / "run", "--gpus", 9
    assert "more than the 8 that this cluster" in refused_within_a_minute(*training)
    with keeping_gpus(8, Placement()):
        assert call_on_gpu_node(lambda: len(ray.get_gpu_ids()), Placement()) == 1
        time.sleep(40)  # over three times as long as an idle node is kept
        assert ray.cluster_resources().get("GPU") == 8
    wait_until(lambda: not ray.cluster_resources().get("GPU"), pause=1)
    found = call_on_each_node(
        lambda gpus: (gpus, len(ray.get_gpu_ids())), Placement(), gpus_only=False, all_gpus=True
    )
    assert sorted(found.values()) == [(0, 0), (0, 0), (8, 8)]


HEAD, WORKER = "10.77.0.2", "10.77.0.3"


def start_sshd(folder, address, key, network=()):
    folder.mkdir()
    (folder / ".bashrc").write_text(f"export PATH={Path(RAY).parent}:$PATH\n")
    options = {
        "ListenAddress": address,
        "HostKey": key,
        "AuthorizedKeysFile": f"{key}.pub",
        "StrictModes": "no",
        "PidFile": "none",
        "SetEnv": f"RAY_TMPDIR={folder} RAY_USAGE_STATS_ENABLED=0 OMP_NUM_THREADS=1",
    }
    (folder / "sshd").write_text("".join(f"{name} {value}\n" for name, value in options.items()))
    # Each machine has a home of its own.
    users = (
        Path("/etc/passwd")
        .read_text()
        .replace(f":{pwd.getpwuid(os.getuid()).pw_dir}:", f":{folder}:")
    )
    (folder / "passwd").write_text(users)
    (folder / ".profile").write_text(". ~/.bashrc\n")
    # A worker keeps its logs at the head's path, so that is made its own too.
    (folder / "ray").mkdir()
    mounts = (
        f"mount --bind {folder}/passwd /etc/passwd; mount --bind {folder}/ray {folder}/../h/ray"
    )
    serve = f"{mounts}; /usr/sbin/sshd -D -f {folder}/sshd; true"
    subprocess.Popen([*network, *UNSHARE, "bash", "-c", serve])
    wait_until(lambda: is_listening(address, 22))


@pytest.mark.skipif(not Path("/usr/sbin/sshd").exists(), reason="needs openssh-server and rsync")
def test_ray_up_on_two_machines_reached_by_ssh(tmp_path):
    home, key = Path(os.environ["HOME"]), tmp_path / "key"
    del os.environ["RAY_ADDRESS"]
    # Two machines on a cable that leads nowhere else.
    run(
        "-ec",
        f"""mount -t tmpfs none /run && mkdir /run/sshd && ssh-keygen -q -t ed25519 -N '' -f {key}
        ip netns add worker && ip link add near type veth peer name far netns worker
        ip addr add {HEAD}/24 dev near && ip link set near up && ip route add default dev near
        for step in 'addr add {WORKER}/24 dev far' 'link set far up' 'link set lo up' \
            'route add default dev far'; do ip -n worker $step; done""",
        command=["bash"],
    )
    start_sshd(home / "h", HEAD, key)
    start_sshd(home / "w", WORKER, key, ["ip", "netns", "exec", "worker"])
    config = yaml.safe_load((REPOSITORY / "ray_cluster_ssh.yaml").read_text())
    config["provider"] |= {"head_ip": HEAD, "worker_ips": [WORKER]}
    config["auth"] = {"ssh_user": psutil.Process().username(), "ssh_private_key": str(key)}
    config["setup_commands"] = ["test -f ~/rackmill/pyproject.toml"]
    file = tmp_path / "cluster.yaml"
    file.write_text(yaml.safe_dump(config))

    def ray(action, *arguments):
        return run(
            action, file, *arguments, command=[RAY], cwd=REPOSITORY, stdin=subprocess.DEVNULL
        )

    def ray_processes():
        return [
            p for p in psutil.process_iter() if p.name() in ("raylet", "gcs_server") and p.cmdline()
        ]

    with s3_server(HEAD) as endpoint:
        os.environ.update(settings(endpoint))
        ray("up", "--yes", "--no-config-cache")
        wait_until(lambda: len(ray_processes()) == 3, seconds=100, pause=1)
        keys = " ".join(f"{name}={value}" for name, value in settings(endpoint).items())
        job = f"rackmill {' '.join(map(str, gen('s3://bucket/d', 8000)))} && rackmill label s3://bucket/d"
        ray("exec", f"export {keys}; {job}")
        for node in ("h", "w"):
            assert list((home / node).glob(".cache/rackmill/tables-*.bin")), (
                f"{node} played nothing"
            )
            logs = (home / node).glob("ray/session_2*/logs/worker-*.out")
            jobs = set(map(job_in, logs)) - {None}
            assert len(jobs) == 2, f"{node} did not take part in both jobs"
        said = ray("exec", f"export {keys}; rackmill doctor --out s3://bucket/checks").stdout
        assert HEAD in said
        assert re.search(rf"(?s){WORKER}.*ok +core.*ok +store.*all is well", said)
        ray("down", "--yes")
        wait_until(lambda: not ray_processes(), pause=1)
        expected = undisturbed(tmp_path, 8000)
        rackmill.label(expected, local=True)
        for folder in ("games", "labels/targets-one"):
            assert rows_of("s3://bucket/d", folder) == rows_of(expected, folder)
