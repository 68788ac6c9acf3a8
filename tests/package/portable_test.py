"""The .tar.gz's program, in a root that holds only the old glibc. portable.sh runs this."""

import grp
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from forwarding import ForwardTest
from licences import missing_licences

PACKAGE = Path(os.environ["PACKAGE"])
SYSROOT = Path(os.environ["SYSROOT"])
PROGRAMS = [PACKAGE / "bin/logchute", Path(os.environ["ORDERS"])]
PARTS_OF_GLIBC = r"lib(c|dl|m|pthread|rt)\.so\.\d|ld-linux.*"


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=120, **options)


class Contents(unittest.TestCase):
    def test_each_program_and_shared_library_needs_only_glibc_2_28(self):
        for path in [*PACKAGE.glob("bin/*"), *PACKAGE.rglob("*.so")]:
            with self.subTest(path.name):
                headers = output_of("readelf", "--dynamic", "--version-info", path)
                needed = re.findall(r"\(NEEDED\).*\[(.*)\]", headers)
                self.assertIn("libc.so.6", needed)
                self.assertEqual([n for n in needed if not re.fullmatch(PARTS_OF_GLIBC, n)], [])
                self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))), 28)
                self.assertNotRegex(headers, "RPATH|RUNPATH")

    def test_each_dependency_has_its_licence(self):
        self.assertEqual(missing_licences(PACKAGE), [])

    def test_the_service_names_usr_local(self):
        unit = (PACKAGE / "lib/systemd/system/logchute.service").read_text()
        self.assertIn("ExecStart=/usr/local/bin/logchute ", unit)
        folders = (PACKAGE / "lib/tmpfiles.d/logchute.conf").read_text()
        self.assertIn(" /usr/local/share/logchute/logchute.toml", folders)


class EmptyRoot(ForwardTest):
    """The root also sees /dev, /proc and the test's temporary folders."""

    def setUp(self):
        self.root = Path(tempfile.mkdtemp(dir=os.environ["ROOTS"]))
        shutil.copytree(SYSROOT / "lib64", self.root / "lib64", symlinks=True)
        (self.root / "lib").symlink_to("lib64")
        for folder in ("/dev", "/proc", tempfile.gettempdir()):
            inside = self.root / folder[1:]
            inside.mkdir(parents=True)
            output_of("mount", "--rbind", folder, inside)

        self.launchers = Path(tempfile.mkdtemp())
        for program in PROGRAMS:
            shutil.copy(program, self.root)
            launcher = self.launchers / program.name
            launcher.write_text(
                f'#!/bin/sh\nexec unshare --root={self.root} --wd="$PWD" /{program.name} "$@"\n')
            launcher.chmod(0o755)
        os.environ["LOGCHUTE"] = str(self.launchers / "logchute")
        super().setUp()
        for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
            self.site.environment.pop(name, None)

    def add(self, path, content):
        inside = self.root / path[1:]
        inside.parent.mkdir(parents=True, exist_ok=True)
        inside.write_bytes(content)
        return inside

    def test_the_demo_runs(self):
        said = output_of(Path(__file__).parents[2] / "scripts/demo.sh", self.launchers)
        self.assertRegex(said, r"from demo.log\n.*\[doomed\].* filled\n")
        self.assertRegex(said.split("== logchute crashes")[1], r"(?s)orders.*\[debug\]")

    def test_an_exception_is_caught(self):
        self.site.run("check", "missing.toml", status=1).says("missing.toml")

    def test_the_c_library_loads(self):
        self.add("/c.so", (PACKAGE / "lib/liblogchute_c.so").read_bytes())
        self.add("/etc/ld.so.preload", b"/c.so")
        self.assertEqual(self.site.run("--version").err.read_text(), "")

    def test_tls_uses_each_distributions_authorities_and_the_systems_host_names(self):
        # With no DNS here, the name can reach only this test's server.
        self.add("/etc/nsswitch.conf", b"hosts: files\n")
        self.add("/etc/hosts", b"127.0.0.1 logs.invalid\n")
        identity = self.site.certificate("DNS:logs.invalid")
        self.server.start(identity=identity)
        backend = f"opensearch=https://logs.invalid:{self.server.server_port}/logs"

        def forward(message):
            self.site.send(message.encode())
            collector = self.site.forward(backend)
            status = self.site.status(
                lambda now: "problem" in now or message in self.server.messages())
            collector.kill()
            collector.wait()
            return status.get("problem", "")

        self.assertIn("self-signed", forward("no authorities"))
        for path in (
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/cert.pem",
            "/etc/ssl/ca-bundle.pem",
        ):
            bundle = self.add(path, Path(identity[0]).read_bytes())
            self.assertEqual(forward(path), "", path)
            bundle.unlink()

        self.add("/etc/ssl/cert.pem", Path(identity[0]).read_bytes())
        self.site.environment["SSL_CERT_FILE"] = self.site.certificate("DNS:other.invalid")[0]
        self.assertIn("self-signed", forward("another file was chosen"))

    def test_a_group_is_found_by_name(self):
        name = "not-" + grp.getgrgid(os.getgid()).gr_name
        self.site.run("send", "--group", name, "hello", status=1).says(name)
        self.add("/etc/group", f"{name}:x:{os.getgid()}:\n".encode())
        self.site.run("send", "--group", name, "hello")
        self.assertEqual(os.stat(self.site.queue).st_mode & 0o777, 0o660)

    def test_the_systems_time_zone_is_used(self):
        self.site.environment.pop("TZ", None)
        self.add("/etc/localtime", Path("/usr/share/zoneinfo/Asia/Kathmandu").read_bytes())
        self.site.send(b"hello")
        self.assertIn("+05:45", self.site.run("dump", "--output", "json").lines()[0])


if __name__ == "__main__":
    unittest.main()
