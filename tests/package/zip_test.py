"""What only the shipped .zip has: its licences and its static libraries. zip.sh runs this."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from forwarding import ForwardTest
from harness import eventually
from licences import missing_licences

PACKAGE = Path(os.environ["PACKAGE"])
PARTS_OF_WINDOWS = set(
    "advapi32 bcrypt crypt32 dbghelp kernel32 msvcrt mswsock shell32 user32 ws2_32".split())


class Zip(ForwardTest):
    def test_it_needs_only_windows(self):
        files = sorted(PACKAGE.glob("bin/*"))
        self.assertEqual([path.name for path in files], ["liblogchute_c.dll", "logchute.exe"])
        for path in files:
            headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", path], text=True)
            needed = set(re.findall(r"dll name: (.*)\.dll", headers.lower()))
            self.assertIn("kernel32", needed)
            self.assertEqual(needed - PARTS_OF_WINDOWS, set(), path)

    def test_each_dependency_has_its_licence(self):
        self.assertEqual(missing_licences(PACKAGE, "mingw-w64"), [])

    def test_a_record_is_stored_and_forwarded_over_tls(self):
        def start(*arguments):
            command = ["/usr/lib/wine/wine64", self.site.program, *arguments, "--queue", "./queue"]
            return self.site.spawn(command, cwd=self.site.folder)

        identity = self.site.certificate("IP:127.0.0.1")
        Path(self.site.folder, "ca.crt").write_bytes(Path(identity[0]).read_bytes())
        self.server.start(identity=identity)
        self.assertEqual(start("send", "hello " * 1000).wait(120), 0)
        collector = start("collect", "--journal", "journal", "--forward-ca", "ca.crt",
                          "--forward", f"opensearch=https://{self.server.address}/logs")
        self.assertEqual(eventually(self.server.messages), ["hello " * 1000])
        self.assertEqual(start("signal", "interrupt").wait(120), 0)
        self.assertEqual(collector.wait(120), 0)


if __name__ == "__main__":
    unittest.main()
