"""A real cluster on this machine: `ray up` starts its head through a private sshd on loopback."""

import getpass
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml
from ray.autoscaler._private.fake_multi_node.node_provider import FakeMultiNodeProvider

import cluster
from cluster.connection import loopback_environment

BIN = Path(sys.executable).parent
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
NODE = "--block --num-cpus 1 --object-store-memory 200000000 --disable-usage-stats"
STARTED = "Ray runtime started"


def free_ports(count):
    """All are held at once, so that they differ."""
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def end_tree(pid):
    with suppress(psutil.NoSuchProcess):
        processes = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=3)


class Cluster:
    def __init__(self, folder):
        self.folder, self.home, self.laptop = folder, folder / "home", folder / "laptop"
        self.ssh_port, self.port, self.dashboard_port, agent, client = free_ports(5)
        self.head_ports = (
            f"--port {self.port} --dashboard-port {self.dashboard_port} "
            f"--dashboard-agent-listen-port {agent} --ray-client-server-port {client}"
        )
        self.address = f"127.0.0.1:{self.port}"
        for each in (self.home, self.laptop / "study", self.laptop / "dist"):
            each.mkdir(parents=True)
        self.variables = loopback_environment(self.home) | {
            "PATH": f"{BIN}:/usr/bin:/bin",
            "RAY_TMPDIR": str(folder),
            "RAY_worker_niceness": "0",
            "PYTHONUNBUFFERED": "1",
        }
        if "PYTHONPATH" in os.environ:
            self.variables["PYTHONPATH"] = os.environ["PYTHONPATH"]

    wait_for = staticmethod(wait_for)

    def start(self, *command, **options):
        return subprocess.Popen(
            list(map(str, command)), cwd=self.laptop, env=self.variables, text=True, **options
        )

    def run(self, *command, expect=0):
        with self.start(
            *command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            output = process.communicate()[0]
        assert process.returncode == expect, output[-4000:]
        return output

    def start_sshd(self):
        for key in ("host_key", "key"):
            self.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        exports = "".join(f"export {k}={shlex.quote(v)}\n" for k, v in self.variables.items())
        (self.home / ".bashrc").write_text(exports)
        (self.folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.ssh_port}
            HostKey {self.folder}/host_key
            AuthorizedKeysFile {self.folder}/key.pub
            PidFile none
            StrictModes no
            UsePAM no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            SetEnv HOME={self.home}
            ForceCommand cd {self.home} && HOME={self.home} exec bash -c "$SSH_ORIGINAL_COMMAND"
        """)
        sshd = self.start(SSHD, "-D", "-e", "-f", self.folder / "sshd_config")
        wait_for(lambda: listens(self.ssh_port), 20)
        return sshd

    def write_launch_file(self):
        """The shipped file with our addresses. heuray is installed, and the head keeps its pid."""
        config = yaml.safe_load(
            (Path(cluster.__file__).parent / "launch/own-machines.yaml").read_text()
        )
        config["cluster_name"] = self.folder.name
        config["provider"] |= {"head_ip": "127.0.0.1", "worker_ips": []}
        config["auth"] = {
            "ssh_user": getpass.getuser(),
            "ssh_private_key": str(self.folder / "key"),
            "ssh_proxy_command": f"nc 127.0.0.1 {self.ssh_port}",
        }
        config["setup_commands"] = []
        config["head_start_ray_commands"] = [
            f"(trap '' HUP; ray start --head {NODE} {self.head_ports} "
            "> ray.log 2>&1 < /dev/null & echo $! > ray.pid)"
        ]
        (self.laptop / "cluster.yaml").write_text(yaml.safe_dump(config))

    def start_with_autoscaler(self):
        """A head with no CPU. Its mock provider may start two nodes of one CPU on this machine."""
        head_id, memory = "f" * 51 + "00000", {"object_store_memory": 200_000_000}
        config = {
            "cluster_name": self.folder.name,
            "max_workers": 2,
            "idle_timeout_minutes": 5,
            "provider": {
                "type": "external",
                "module": f"{FakeMultiNodeProvider.__module__}.FakeMultiNodeProvider",
                "gcs_address": self.address,
                "head_node_id": head_id,
                "launch_multiple": True,
                "use_node_id_as_ip": True,
                "disable_node_updaters": True,
                "disable_launch_config_check": True,
            },
            "head_node_type": "ray.head.default",
            "available_node_types": {
                "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
                "small": {"resources": {"CPU": 1, **memory}, "node_config": {}, "max_workers": 2},
            },
            "auth": {},
            "file_mounts": {},
        }
        for kind in ("initialization", "setup", "head_setup", "worker_setup"):
            config[f"{kind}_commands"] = []
        config |= {"head_start_ray_commands": [], "worker_start_ray_commands": []}
        config["cluster_synced_files"] = []
        (self.laptop / "scaling.json").write_text(json.dumps(config))
        command = (
            f"env RAY_FAKE_CLUSTER=1 RAY_enable_autoscaler_v2=1 AUTOSCALER_UPDATE_INTERVAL_S=1 "
            f"RAY_CLOUD_INSTANCE_ID={head_id} RAY_OVERRIDE_NODE_ID_FOR_TESTING={head_id} "
            f"ray start --head {NODE} --num-cpus 0 {self.head_ports} --include-dashboard false "
            f"--autoscaling-config {self.laptop}/scaling.json"
        )
        with (self.home / "ray.log").open("w") as log:
            return self.start(*command.split(), stdout=log, stderr=log)

    @property
    def head(self):
        return psutil.Process(int((self.home / "ray.pid").read_text()))

    @contextmanager
    def second_node(self):
        """Where Linux allows it, the node has an empty disk in place of the driver's folder."""
        command = f"exec python {Path(__file__).with_name('second_node.py')} {self.address}"
        apart = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            f"mount -t tmpfs none {self.laptop} && cd / && {command}",
        ]
        can_hide = shutil.which("unshare") and not subprocess.call([*apart[:2], "true"])
        with (self.folder / "node.log").open("w+") as log:
            node = self.start(
                *(apart if can_hide else ["sh", "-c", command]), stdout=log, stderr=log
            )
            try:
                wait_for(
                    lambda: node.poll() is not None or STARTED in Path(log.name).read_text(), 120
                )
                assert node.poll() is None, Path(log.name).read_text()
                yield psutil.Process(node.pid), lambda: end_tree(node.pid)
            finally:
                end_tree(node.pid)


@pytest.fixture(scope="module")
def scaling():
    with tempfile.TemporaryDirectory(prefix="hc", dir="/tmp") as folder:
        made = Cluster(Path(folder))
        head, log = made.start_with_autoscaler(), made.home / "ray.log"
        try:
            wait_for(lambda: head.poll() is not None or STARTED in log.read_text(), 120)
            assert head.poll() is None, log.read_text()
            yield made
        finally:
            end_tree(head.pid)


@pytest.fixture(scope="session")
def launched():
    missing = [name for name in ("ssh", "rsync", "nc") if not shutil.which(name)] + ["sshd"] * (
        not SSHD
    )
    assert not missing, f"install {', '.join(missing)}; `make test-cluster` says how"
    with tempfile.TemporaryDirectory(prefix="hc", dir="/tmp") as folder:  # short, for Ray's sockets
        made = Cluster(Path(folder))
        sshd = made.start_sshd()
        try:
            made.write_launch_file()
            (made.laptop / "study/config.toml").write_text(
                Path(__file__).with_name("config.toml").read_text()
            )
            made.run(
                "ray", "up", "cluster.yaml", "--yes", "--no-config-cache", "--disable-usage-stats"
            )
            wait_for(lambda: STARTED in (made.home / "ray.log").read_text(), 120)
            yield made
        finally:
            with suppress(FileNotFoundError, psutil.NoSuchProcess):
                end_tree(made.head.pid)
            end_tree(sshd.pid)
