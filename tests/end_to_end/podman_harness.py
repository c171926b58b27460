"""Gives podman users, settings, storage and images of its own. Call set_up_podman() in a mount namespace of its own."""

import json
import os
import pwd
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import EXAMPLES

USERS = ("root", "daemon", "nobody")
TINY = "localhost/tiny"
# It has only links, and podman's settings give it this machine's programs.
LIKE_HOST = "localhost/like-host"
SHARED = ["/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/etc/alternatives", "/etc/openmpi"]


def podman(user, *words):
    account = pwd.getpwnam(user)
    env = {"HOME": account.pw_dir, "PATH": os.environ["PATH"]}
    identity: dict = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    command = ["podman", "--log-level=error", *map(str, words)]
    return subprocess.check_output(command, env=env, cwd="/", text=True, **identity)


def cover(path, source=None):
    """With a file or a folder, or else with an empty one."""
    how = ["--bind", source] if source else ["-t", "tmpfs", "-o", "mode=755", "none"]
    subprocess.run(["mount", *how, path], check=True)


def set_up_machine(top):
    assert os.readlink("/proc/self/ns/mnt") == os.readlink("/proc/1/ns/mnt") and os.getppid() == 1, "not apart"
    subprocess.run(["mount", "--make-rshared", "/"], check=True)
    # crun refuses a machine that has controllers in both versions of cgroups.
    if os.path.ismount("/sys/fs/cgroup/unified"):
        subprocess.run(["umount", "/sys/fs/cgroup/unified"], check=True)
    cover("/run")
    users = Path("/etc/passwd").read_text()
    for user in USERS:
        account = pwd.getpwnam(user)
        for folder in (top / user, Path(f"/run/user/{account.pw_uid}")):
            folder.mkdir(0o700, parents=True)
            os.chown(folder, account.pw_uid, account.pw_gid)
        if user != "root":
            users = re.sub(rf"(?m)^({user}:(?:[^:]*:){{4}})[^:]*", rf"\g<1>{top / user}", users)
    ranges = "daemon:200000:65536\nnobody:300000:65536\n"
    for name, text in {"passwd": users, "subuid": ranges, "subgid": ranges}.items():
        (top / name).write_text(text)
        cover(f"/etc/{name}", top / name)

    settings = shutil.copytree("/etc/containers", top / "settings")
    volumes = [f"{each}:{each}:ro" for each in SHARED if os.path.exists(each)]
    # A copy, since the repository may be closed to other users.
    volumes.append(f"{shutil.copytree(EXAMPLES, top / 'examples')}:{EXAMPLES}:ro")
    (settings / "containers.conf").write_text(f"[containers]\nvolumes = {json.dumps(volumes)}\n")
    storage = f'[storage]\ndriver = "vfs"\nrunroot = "/run/containers/storage"\ngraphroot = "{top}/root"\n'
    (settings / "storage.conf").write_text(storage)
    cover("/etc/containers", settings)


def build_images(top):
    tiny, like_host = top / "tiny", top / "like-host"
    for folder in (tiny / "bin", tiny / "etc", tiny / "app", like_host / "etc", like_host / "tmp", like_host / "root"):
        folder.mkdir(parents=True)
    (tiny / "etc/os-release").write_text("NAME=Tiny\n")
    subprocess.run([shutil.copy("/bin/busybox", tiny / "bin"), "--install", tiny / "bin"], check=True)
    for name in ("bin", "lib", "lib64"):
        (like_host / name).symlink_to(f"usr/{name}")
    for name in ("passwd", "group"):
        shutil.copy(f"/etc/{name}", like_host / "etc")
    (like_host / "tmp").chmod(0o1777)
    own = ['ENTRYPOINT ["echo", "entry"]', 'CMD ["usual"]', "ENV PATH=/bin:/app", "ENV LANG=tiny", "WORKDIR /app"]
    for folder, name in ((tiny, TINY), (like_host, LIKE_HOST)):
        changes = own if name == TINY else []
        archive = shutil.make_archive(str(folder), "tar", folder)
        for user in USERS:
            podman(user, "import", "--quiet", *(f"--change={each}" for each in changes), archive, name)


def set_up_podman():
    top = Path(tempfile.mkdtemp(prefix="berth-podman-"))
    unittest.addModuleCleanup(shutil.rmtree, top, ignore_errors=True)
    top.chmod(0o755)
    set_up_machine(top)
    build_images(top)
    return top


def containers():
    return [name for user in USERS for name in podman(user, "ps", "--all", "--format={{.Names}}").split()]


def alive_in_a_container(pid):
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            text = status.read_text()
        except OSError:
            continue
        if re.search(rf"(?m)^NSpid:\t\d+\t{pid}$", text) and "\nState:\tZ" not in text:
            return True
    return False
