"""A throwaway machine with systemd: this one's files under an overlay in memory, and a loopback of its own."""

import os
import signal
import subprocess
from pathlib import Path

from support.loopback import wait_until
from support.process import Server
from support.spark_cluster import SPARK_HOME

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# In a mount namespace of its own, so that nothing is left mounted. Images made for containers tell dpkg to start no
# service, which a real machine does not. Without its lists, apt starts much sooner.
BOOT = """
for group; do echo $$ >"$group/cgroup.procs"; done
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs layers
mkdir layers/{upper,work,root}
mount -t overlay overlay -o lowerdir=/,upperdir=layers/upper,workdir=layers/work layers/root
rm -rf layers/root/usr/sbin/policy-rc.d layers/root/var/lib/apt/lists/*
exec systemd-nspawn --quiet --directory layers/root --machine skep-test --register no --keep-unit --link-journal no \\
    --private-network --console pipe --bind "$PWD/shared:/mnt" --bind-ro "$SPARK:/opt/spark" \\
    --boot -- --unit=sysinit.target
"""


def own_control_groups():
    """This process's folders in the hierarchies that systemd uses."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    top = Path("/sys/fs/cgroup")
    if (top / "cgroup.procs").exists():
        return [Path(f"{top}{paths['']}")]
    folders = {"unified": "", "systemd": "name=systemd"}
    return [Path(f"{top}/{folder}{paths[name]}") for folder, name in folders.items() if (top / folder).exists()]


class Machine(Server):
    """It sees `shared` as /mnt, and Spark as /opt/spark."""

    start_seconds = 120
    poll_seconds = 0.1

    def __init__(self, root):
        super().__init__(root)
        self.shared = self.root / "shared"
        self.groups = [group / f"skep-test-{os.getpid()}" for group in own_control_groups()]
        for folder in (self.shared, self.root / "layers"):
            folder.mkdir(exist_ok=True)

    def command(self):
        for group in self.groups:
            group.mkdir()
        return ["unshare", "--mount", "bash", "-ec", BOOT, "boot", *self.groups]

    def environment(self):
        return {"PATH": PATH, "SPARK": str(SPARK_HOME)}

    def init(self):
        """The id of its systemd, once that has started. Until then, entering the child could enter this machine."""
        for child in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
            try:
                if Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                    return child
            except (FileNotFoundError, ProcessLookupError):
                continue
        return None

    def is_ready(self):
        return self.init() and self.run("systemctl is-active sysinit.target", check=False) == "active"

    def run(self, script, check=True):
        """What a script prints, as root in /mnt."""
        enter = ["nsenter", "--target", self.init(), "--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd"]
        shell = ["bash", "-eo", "pipefail", "-c", f'cd /mnt; sudo() {{ "$@"; }}\n{script}']
        environment = {"PATH": PATH, "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
        result = subprocess.run(
            enter + shell, env=environment, capture_output=True, text=True, timeout=300, check=False
        )
        assert not (check and result.returncode), f"{script}\n{result.stdout}{result.stderr}"
        return result.stdout.strip()

    def stop(self, how=signal.SIGTERM):
        if self.running and (init := self.init()):
            os.kill(int(init), signal.SIGKILL)
        status = super().stop(how)
        for top in filter(Path.exists, self.groups):
            for group, _, _ in top.walk(top_down=False):
                wait_until(lambda group=group: not (group / "cgroup.procs").read_text(), "the machine's end")
                group.rmdir()
        return status
