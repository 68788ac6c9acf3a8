"""The set-ups of docs/deployment.md, from its own text where that can be run."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from harness import eventually
from installed import InstalledTest

PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
needs_namespaces = unittest.skipIf(
    subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode,
    "only root can make namespaces")


def example(heading):
    return re.search(rf"# {heading}\n.*?```\w+\n(.*?)```", PAGE, re.S)[1]


def values(text, key):
    return re.findall(rf"^{key}=(.*)$", text, re.M)


class Service(InstalledTest):
    def setUp(self):
        super().setUp()
        self.unit_file = self.prefix / "lib/systemd/system/logchute.service"
        self.unit = self.unit_file.read_text()

    def test_systemd_accepts_the_unit(self):
        self.assertEqual(self.output("systemd-analyze", "verify", self.unit_file), "")

    def test_systemd_never_gives_up_restarting_it(self):
        # systemd reads the limit only in this section.
        self.assertEqual(values(self.unit.split("[Service]")[0], "StartLimitIntervalSec"), ["0"])
        self.assertEqual(values(self.unit, "Restart"), ["always"])

    def make_machine(self):
        """Returns what runs a command where /etc, /run, /var/log and /var/lib are private."""
        holder = self.site.spawn(["unshare", "--mount", "sh", "-ec", f"""
            cp -a /etc {self.site.folder}/etc
            mount --bind {self.site.folder}/etc /etc
            mount -t tmpfs none /run
            mount -t tmpfs none /var/log
            mount -t tmpfs none /var/lib
            cp -r {self.prefix}/lib/sysusers.d {self.prefix}/lib/tmpfiles.d /run
            echo made; exec sleep infinity"""])
        holder.lines(1)
        return ["nsenter", "--mount", "--target", str(holder.pid)]

    @needs_namespaces
    def test_a_service_an_application_and_an_operator(self):
        root = self.make_machine()
        set_up = example("A service with its own user").split("systemctl")[0]
        self.output(*root, "sh", "-ec", set_up)

        def member(user, *groups):
            return [*root, "setpriv", f"--reuid={user}", f"--regid={user}",
                    *(["--groups", *groups] if groups else ["--clear-groups"])]

        service = member(*values(self.unit, "User"))
        application = member(60001, *values(PAGE, "SupplementaryGroups"))
        application += ["env", *values(PAGE, "Environment")[0].split(), "logchute"]
        operator = member(60002, "logchute-tail")
        tail = shlex.split(example("An operator who tails it").splitlines()[-1])

        manager = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(f"\0{self.site.folder}")
        manager.settimeout(120)
        self.output(*application, "send", "--level", "error", "before the service")
        collector = self.site.spawn(
            service + values(self.unit, "ExecStart")[0].split(),
            env={**self.site.environment, "NOTIFY_SOCKET": f"@{self.site.folder}"})
        self.assertEqual(manager.recv(100), b"READY=1")
        following = self.site.spawn(operator + tail)
        self.assertIn("before the service", following.lines(1)[0])

        self.output(*root, "sed", "-i", "s/all.log/new.log/", "/etc/logchute.toml")
        for command in values(self.unit, "ExecReload"):
            self.output(*service, *command.replace("$MAINPID", str(collector.pid)).split())
        self.assertEqual([manager.recv(100), manager.recv(100)], [b"RELOADING=1", b"READY=1"])
        self.output(*application, "send", "--level", "error", "after the reload")
        self.assertIn("after the reload", following.lines(2)[1])

        for refused in (
            operator + ["logchute", "send", "-q", "/run/logchute/queue", "forged"],
            member(60003) + tail + ["--no-follow"],
        ):
            self.assertEqual(self.site.spawn(refused).wait(120), 1)

        collector.terminate()
        self.assertEqual(manager.recv(100), b"STOPPING=1")
        self.assertEqual(collector.wait(120), 0)
        self.assertRegex(self.output(*root, "sh", "-c", "cat /var/log/logchute/*"),
                         r"\A.*before the service\n.*after the reload\n\Z")


class Containers(InstalledTest):
    @needs_namespaces
    def test_a_sidecar_has_the_last_words_of_a_killed_application(self):
        pod = example("A sidecar container")
        volume = self.site.folder / "volume"
        volume.mkdir()
        os.chown(volume, 1000, 1000)
        self.site.folder.chmod(0o755)
        settings = [f"{name}={value.replace('/queue', str(volume))}"
                    for name, value in re.findall(r"name: (LOGCHUTE\w+), value: (.*?)}", pod)]
        container = ["unshare", "--pid", "--net", "--mount-proc", "--kill-child", "setpriv",
                     "--reuid=1000", "--regid=1000", "--clear-groups", "--pdeathsig=KILL", "env",
                     *settings]
        arguments = re.search(r"args: \[(.*)\]", pod)[1].replace('"', "").split(", ")
        sidecar = self.site.spawn(container + ["logchute", *arguments])
        application = self.site.spawn(container + ["logchute", "send"], stdin=subprocess.PIPE)
        self.addCleanup(application.stdin.close)
        application.stdin.write(b"last words\n")
        application.stdin.flush()
        self.assertEqual(json.loads(sidecar.lines(1)[0])["message"], "last words")

        def writers():
            return json.loads(self.output(*container, "logchute", "stat", "--json"))["writers"]

        self.assertEqual(writers(), 1)
        application.kill()
        eventually(lambda: writers() == 0)


class Crash(InstalledTest):
    def test_the_queue_is_read_after_the_collector_has_died(self):
        collector = self.site.collect()
        self.site.send(b"written")
        self.site.run("flush")
        collector.send_signal(signal.SIGKILL)
        collector.wait()
        self.site.send(b"last words")

        self.output("cp", "--sparse=always", self.site.queue, "copy")
        self.assertIn("last words", self.output("logchute", "dump", "--queue", "./copy"))
        self.assertIn("last words", self.output("sh", "-ec", example("After a crash")))
        self.assertRegex(self.site.file.read_text(), r"\A.*written\n.*last words\n\Z")


if __name__ == "__main__":
    unittest.main()
