"""A stand-in for a Docker engine, made of Linux's namespaces. It needs root.

Each service has its own network, processes and files. It sees a read-only install and its volumes, and reaches only the
other services, over a bridge in a namespace of its own. The namespaces have no names, so they end with their processes.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from shlex import join

import psutil
from support import ROOT, until

_SUBNET = "192.0.2"
"""Reserved for examples. There is no route from the bridge to any other network."""
_ENDING_WITH_THE_TEST = ["setpriv", "--pdeathsig", "KILL"]
_STALE_NAME_SECONDS = 0.5
"""A name outlives its address for a moment, as in a resolver's cache, so clients call a host that has vanished."""
_TOOLS = "/usr/sbin:/usr/bin:/sbin:/bin"


class Engine:
    """Runs `services`, as `docker-compose config` gives them."""

    def __init__(self, services, folder):
        self._services = services
        self._folder = folder
        self._image = folder / "image"
        self._hosts = count(2)
        self._addresses = {"localhost": "127.0.0.1"}
        self._running = {}
        for name in ("etc", "tmp", "proc", "dev", "work", "state"):
            (self._image / name).mkdir(parents=True)
        (self._image / "etc" / "nsswitch.conf").write_text("hosts: files\n")
        script = "ip link add name switch up type bridge && echo up && exec cat"
        self._switch = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._switch.stdout.readline() == b"up\n"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self._running):
            self.kill(name)
        self._switch.communicate()

    def up(self):
        """Start the servers and the worker, and the agent once the servers are healthy."""
        for name in ("abstraction", "environment", "worker"):
            self.start(name)
        for name in self._services["agent"]["depends_on"]:
            self.check_health(name)
        self.start("agent")

    def start(self, name):
        """Each start gets a new address, as it may in Docker."""
        host = next(self._hosts)
        self._addresses[name] = f"{_SUBNET}.{host}"
        self._publish_names()
        inside = "\n".join([*self._mounts(name), self._as_its_user(name, ["asprl", *self._services[name]["command"]])])
        script = f"""
            nsenter --net=/proc/{self._switch.pid}/ns/net \
                ip link add name port{host} master switch up type veth peer name eth0 netns $$
            ip address add {self._addresses[name]}/24 dev eth0
            ip link set eth0 up
            ip link set lo up
            exec unshare --mount --ipc --pid --fork --kill-child sh -ec "$0; exit"
        """
        with open(self._folder / f"{name}.log", "w") as log:
            command = [*_ENDING_WITH_THE_TEST, "unshare", "--net", "sh", "-ec", script, inside]
            self._running[name] = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def stop(self, name):
        """Ask the service to end, as `docker stop` does. Return its exit status."""
        self._main_process(name).terminate()
        return self.wait(name)

    def kill(self, name):
        with suppress(psutil.NoSuchProcess):
            for init in self._running[name].children():
                init.kill()  # The kernel then ends all that is in its namespace.
            self._running[name].kill()
        self.wait(name)

    def wait(self, name):
        status = self._running[name].wait(120)
        del self._running[name], self._addresses[name]
        time.sleep(_STALE_NAME_SECONDS)
        self._publish_names()
        return status

    def is_running(self, name):
        return self._running[name].poll() is None

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def check_health(self, name):
        """Run the service's health check in its container until it passes, as Docker does. Return what it prints.

        The abstraction service answers before its first worker has started, and is not healthy until then.
        """
        until(lambda: "Serving" in self.log(name) or not self.is_running(name))
        _, *check = self._services[name]["healthcheck"]["test"]

        def passed():
            assert self.is_running(name), self.log(name)
            enter = ["nsenter", f"--target={self._main_process(name).pid}", "--net", "--mount", "--pid"]
            done = subprocess.run(
                [*enter, "sh", "-c", self._as_its_user(name, check)], stdout=subprocess.PIPE, text=True
            )
            return done.returncode == 0 and done.stdout

        return until(passed)

    def _main_process(self, name):
        [init] = self._running[name].children()
        return init.children()[0]

    def _publish_names(self):
        """The name of a service that is down does not resolve."""
        draft = self._image / "etc" / "draft"
        draft.write_text("".join(f"{address} {name}\n" for name, address in self._addresses.items()))
        draft.replace(self._image / "etc" / "hosts")

    def _mounts(self, name):
        """Yield the commands that lay out a container's files. Only its own mount namespace sees their effect."""
        yield join(["mount", "-t", "tmpfs", "tmpfs", f"{self._image}/tmp"])
        yield join(["mount", "-t", "proc", "proc", f"{self._image}/proc"])
        yield join(["mount", "--rbind", "/dev", f"{self._image}/dev"])
        binds = []
        for volume in self._services[name]["volumes"]:
            source = self._folder / volume["source"]
            if volume["type"] == "volume":
                source.mkdir(exist_ok=True)
                source.chmod(0o1777)  # As the Dockerfile makes /state.
            for folder in map(Path, _installed()):
                if folder.is_relative_to(volume["target"]):  # A read-only volume cannot be given a mount point later.
                    (source / folder.relative_to(volume["target"])).mkdir(parents=True, exist_ok=True)
            binds.append((source, volume["target"], "ro" if volume.get("read_only") else "rw"))
        binds += [(folder, folder, "ro") for folder in _installed()]
        for source, target, mode in binds:
            yield join(["mount", "--bind", "-o", f"{mode},X-mount.mkdir", str(source), f"{self._image}{target}"])

    def _as_its_user(self, name, words):
        """The user has no name and no home folder, as when ASPRL_USER is not the image's own."""
        service = self._services[name]
        variables = dict(re.findall(r"^ENV (\w+)=(\S+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE))
        variables |= {"HOME": "/", "PATH": f"{sys.prefix}/bin:{_TOOLS}", **service.get("environment", {})}
        chroot = ["chroot", f"--userspec={service['user']}", "--groups=", str(self._image)]
        return join([*chroot, "env", "-i", "--chdir=/work", *map("=".join, variables.items()), *words])


def _installed():
    """Return the folders of the system, of Python and of asprl.

    Each is mounted by itself, so that another user can read it even if it lies under /root.
    """
    python = Path(os.readlink(sys.executable) if os.path.islink(sys.executable) else sys.executable)
    folders = {"/usr", "/bin", "/lib", "/lib64", sys.prefix, sys.base_prefix, *map(str, ROOT.glob("[!.]*/"))}
    folders |= {str(python.parent.parent)} if python.is_absolute() else set()
    return sorted(filter(os.path.isdir, folders))
