"""The saved container image, run in namespaces as its own configuration says.

    image_test.py IMAGE.tar
"""

import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from harness import Site, eventually

ARCHIVE = sys.argv.pop(1)
PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
# What a container runtime does: $1 is the image's root, $2 the shared volume, and $3 ro or rw.
MOUNTS = """
    mount --bind "$1" "$1"
    mount -t proc none "$1/proc"
    mount --bind /dev/null "$1/dev/null"
    mount --bind "$2" "$1/queue"
    mount -o "remount,bind,$3" "$1"
    shift 3; exec env -i "$@"
"""


@unittest.skipIf(subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode,
                 "only root can make namespaces")
class Image(unittest.TestCase):
    def setUp(self):
        self.site = Site("unused")
        self.addCleanup(self.site.close)
        self.root, self.volume = self.site.folder / "root", self.site.folder / "volume"
        for folder in (self.root / "proc", self.root / "dev", self.root / "queue", self.volume):
            folder.mkdir(parents=True)
        (self.root / "dev/null").touch()
        os.chown(self.volume, 1000, 1000)

        with tarfile.open(ARCHIVE) as archive:
            [manifest] = json.load(archive.extractfile("manifest.json"))
            self.config = json.load(archive.extractfile(manifest["Config"]))["config"]
            for layer in manifest["Layers"]:
                subprocess.run(["tar", "-x", "--numeric-owner", "-C", self.root],
                               input=archive.extractfile(layer).read(), check=True)

    def container(self, *arguments, access="ro", settings=(), **options):
        user, group = self.config["User"].split(":")
        settings += tuple(map("=".join, re.findall(r"name: (LOGCHUTE\w+), value: (.*?)}", PAGE)))
        process = self.site.spawn([
            "unshare", "--pid", "--net", "--mount", "--kill-child", "sh", "-ec", MOUNTS, "sh",
            self.root, self.volume, access, *self.config["Env"], *settings,
            shutil.which("unshare"), f"--root={self.root}", f"--wd={self.config['WorkingDir']}",
            f"--setuid={user}", f"--setgid={group}",
            *self.config["Entrypoint"], *(arguments or self.config["Cmd"])], **options)
        self.addCleanup(self.send_signal, process, signal.SIGKILL)
        return process

    def send_signal(self, container, number):
        """Signals the container's first process, unless it has ended."""
        if container.poll() is None:
            children = Path(f"/proc/{container.pid}/task/{container.pid}/children")
            for child in children.read_text().split():
                os.kill(int(child), number)

    def output(self, *arguments, **options):
        process = self.container(*arguments, **options)
        self.assertEqual(process.wait(120), 0, process.err.read_text())
        return process.out.read_text()

    def test_the_sidecar_has_the_last_words_of_a_killed_application(self):
        arguments = re.search(r"args: \[(.*)\]", PAGE)[1].replace('"', "").split(", ")
        self.assertEqual(arguments, self.config["Cmd"])
        sidecar = self.container()
        application = self.container("send", stdin=subprocess.PIPE)
        self.addCleanup(application.stdin.close)
        application.stdin.write(b"last words\n")
        application.stdin.flush()
        self.assertEqual(json.loads(sidecar.lines(1)[0])["message"], "last words")

        self.send_signal(application, signal.SIGKILL)
        eventually(lambda: json.loads(self.output("stat", "--json"))["writers"] == 0)
        self.send_signal(sidecar, signal.SIGTERM)
        self.assertEqual(sidecar.wait(120), 0)

    def test_it_has_time_zones_and_its_own_group(self):
        self.output("send", "--group", "logchute", "hello", settings=("TZ=Asia/Kathmandu",))
        self.assertIn("+05:45", self.output("dump", "--group", "logchute", "--output", "json"))

    def test_its_user_can_write_a_file_and_a_journal(self):
        self.output("send", "hello")
        self.output("collect", "--transient", "--file", "app.log",
                    "--journal", "/var/lib/logchute/journal", access="rw")
        self.assertIn("hello", (self.root / "var/log/logchute/app.log").read_text())

    def test_it_has_certificate_authorities_and_licences(self):
        trusted = ssl.create_default_context(cafile=self.root / "etc/ssl/certs/ca-certificates.crt")
        self.assertGreater(len(trusted.get_ca_certs()), 50)
        for name in ("libc6/copyright", "tzdata/copyright", "logchute/licenses/OpenSSL.txt"):
            self.assertTrue((self.root / "usr/share/doc" / name).is_file(), name)


if __name__ == "__main__":
    unittest.main()
