"""The installed C interface, the bridges and the Python package, as an outside project uses them.

`./dev test interfaces` runs this. $LOGCHUTE_NEWEST is a prefix with glog 0.7 and a recent Abseil.
The system has glog 0.6.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from dying import DeathTest
from harness import eventually

ROOT = Path(__file__).resolve().parents[2]
NEWEST = Path(os.environ["LOGCHUTE_NEWEST"]).resolve()
# Those libraries need the newer C++ library that lies beside them.
WITH_NEWEST = [f"-DCMAKE_PREFIX_PATH={NEWEST}",
               *(f"-DCMAKE_{kind}_LINKER_FLAGS=-L{NEWEST}/lib -Wl,-rpath,{NEWEST}/lib"
                 for kind in ("EXE", "MODULE"))]
FOLDER = tempfile.TemporaryDirectory(prefix="interfaces-")
WORK = Path(FOLDER.name)
PREFIX = WORK / "prefix"
PYTHON = WORK / "venv/bin/python"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, (command, done.stdout + done.stderr)
    return done.stdout


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-Dlogchute_ROOT={PREFIX}", *options)
    run("cmake", "--build", folder)
    return folder


def setUpModule():
    unittest.addModuleCleanup(FOLDER.cleanup)
    run("cmake", "--install", os.environ["LOGCHUTE_BUILD"], "--prefix", PREFIX)
    run(sys.executable, "-m", "venv", WORK / "venv")
    run(PYTHON, "-B", "-m", "pip", "install", "--no-index", ROOT / "python")


class OutsideTest(DeathTest):
    def collected(self):
        self.site.run("flush")
        return self.records()


class Glog:
    """For each version of glog."""

    options = []

    @classmethod
    def setUpClass(cls):
        cls.library = build(Path(__file__).parent / "outside", WORK / cls.__name__, *cls.options)

    def start(self, code):
        start = f"import ctypes; loggers = ctypes.CDLL('{self.library}/libloggers.so')\n"
        self.site.environment["TMPDIR"] = str(self.site.folder)  # where glog puts its files
        return self.site.spawn([PYTHON, "-c", start + code])

    def logged_by(self, code, status=0):
        self.collect()
        process = self.start(code)
        self.assertEqual(process.wait(50), status, process.err.read_text())
        if status != 0:
            self.end_of(process)
        return self.collected()

    def assert_fatal(self, record, logger, message):
        self.assertEqual((record["logger"], record["level"], record["message"]),
                         (logger, "critical", message))

    def test_glog_keeps_levels_and_sources_and_writes_no_file(self):
        records = self.logged_by("loggers.glog_start(); loggers.glog_levels()")
        self.assertEqual([(each["level"], each["message"]) for each in records],
                         [("info", "verbose"), ("info", "info"), ("warning", "two\nlines"),
                          ("error", "error")])
        source = Path(records[3]["file"]).read_text().splitlines()
        self.assertIn("LOG(ERROR)", source[records[3]["line"] - 1])
        self.assertEqual(list(self.site.folder.glob("loggers.*")), [])

    def test_glog_keeps_a_fatal_message(self):
        fatal, _ = self.logged_by("loggers.glog_start(); loggers.glog_fatal()", -signal.SIGABRT)
        self.assert_fatal(fatal, "glog", "out of stock")

    def test_glog_keeps_a_failed_check(self):
        fatal, _ = self.logged_by("loggers.glog_start(); loggers.glog_check(1)", -signal.SIGABRT)
        self.assert_fatal(fatal, "glog", "Check failed: value == 2 (1 vs. 2) out of stock")

    def test_a_bridge_takes_a_logger_or_names_the_cause_of_its_failure(self):
        [record] = self.logged_by("loggers.glog_with_own_logger()\n"
                                  "loggers.glog_with_bad_queue.restype = ctypes.c_char_p\n"
                                  "assert b'control character' in loggers.glog_with_bad_queue()")
        self.assertEqual((record["logger"], record["message"]), ("mine", "kept"))


class SystemLibraries(Glog, OutsideTest):
    pass


class NewestLibraries(Glog, OutsideTest):
    options = [*WITH_NEWEST, "-DWITH_ABSEIL=ON"]

    def test_abseil_keeps_levels_and_sources(self):
        records = self.logged_by("loggers.absl_start(); loggers.absl_levels()")
        self.assertEqual([(each["level"], each["message"]) for each in records],
                         [("trace", "very verbose"), ("debug", "verbose"), ("info", "info"),
                          ("warning", "two\nlines"), ("error", "error")])
        self.assertEqual((records[4]["file"], records[4]["line"]), ("other.cc", 7))

    def test_abseil_keeps_a_fatal_message_once_and_then_its_stack(self):
        fatal, stack, _ = self.logged_by(
            "loggers.absl_start(); loggers.absl_read_stacks(); loggers.absl_fatal()",
            -signal.SIGABRT)
        self.assert_fatal(fatal, "absl", "out of stock")
        self.assertRegex(stack["message"], r"(?s)stack trace.*absl_fatal")

    def test_abseil_keeps_a_failed_check(self):
        records = self.logged_by("loggers.absl_start(); loggers.absl_check(1)", -signal.SIGABRT)
        self.assert_fatal(records[0], "absl", "Check failed: value == 2 (1 vs. 2) out of stock")

    def test_abseil_keeps_a_quiet_fatal_message(self):
        fatal, _ = self.logged_by("loggers.absl_start(); loggers.absl_quiet_fatal()", 1)
        self.assert_fatal(fatal, "absl", "out of stock")

    def test_one_file_has_five_loggers_in_call_order_through_kill_9(self):
        collector = self.site.collect()
        process = self.start(f"""
import logchute, logging, os, time
logging.getLogger("python").addHandler(logchute.Handler())
loggers.absl_start()
loggers.glog_start()
for turn in range(2000):
    for log in (loggers.spdlog_info, loggers.absl_info, loggers.glog_info, loggers.c_info):
        log(b"%d" % turn)
    logging.getLogger("python").warning("%d", turn)
    if turn == 1000:
        os.kill({collector.pid}, 9)
print("logged", flush=True)
time.sleep(100)
""")
        process.lines(1)
        process.kill()
        process.wait()
        self.site.collect()
        eventually(lambda: "[logchute]" in self.site.file.read_text())

        *lines, end = self.site.file.read_text().splitlines()
        found = [re.match(r"\[.*?\] \[(\w+)\] .* (\d+)$", line).groups() for line in lines]
        self.assertTrue(found == [(logger, str(turn)) for turn in range(2000)
                                  for logger in ("spdlog", "absl", "glog", "c", "python")])
        self.assertIn(f"process python ({process.pid})", end)


def examples(heading):
    """The first block of code in each language, in a section of the page."""
    page = (ROOT / "docs/other-loggers.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(reversed(re.findall(r"^```(\w+)\n(.*?)^```", section, re.S | re.M)))


class Examples(OutsideTest):
    def assert_logs_the_order(self, *command):
        file = self.site.folder / "example.log"
        file.unlink(missing_ok=True)
        self.site.run("run", "--file", str(file), "--", *map(str, command))
        self.assertRegex(file.read_text(), r"\[info\] \[app\.\w+:\d+\] order 42 filled\n")

    def project(self, heading, language, *options, change=lambda text: text):
        blocks = examples(heading)
        (self.site.folder / f"app.{language}").write_text(blocks[language])
        (self.site.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.24)\n" + change(blocks["cmake"]))
        return build(self.site.folder, self.site.folder / "build", *options) / "app"

    def test_a_c_project_without_spdlog_links_either_library(self):
        for target in ("logchute::c", "logchute::c_shared"):
            app = self.project("C", "c", "-DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON",
                               change=lambda text: text.replace("logchute::c", target))
            self.assert_logs_the_order(app)
            self.assertEqual("liblogchute_c" in run("ldd", app), target.endswith("shared"))

    def test_pkg_config_gives_either_library(self):
        (self.site.folder / "app.c").write_text(examples("C")["c"])
        environment = {**os.environ, "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}
        self.site.environment["LD_LIBRARY_PATH"] = f"{PREFIX}/lib"
        for command in (examples("C")["sh"], "cc -std=c99 -pedantic-errors -static app.c -o app "
                        "$(pkg-config --static --cflags --libs logchute-c)"):
            run("sh", "-c", command, cwd=self.site.folder, env=environment)
            self.assert_logs_the_order(self.site.folder / "app")

    def test_abseil(self):
        self.assert_logs_the_order(self.project("Abseil", "cpp", *WITH_NEWEST))

    def test_glog_without_exceptions(self):
        self.assert_logs_the_order(
            self.project("glog", "cpp", *WITH_NEWEST, "-DCMAKE_CXX_FLAGS=-fno-exceptions"))

    def test_python(self):
        (self.site.folder / "app.py").write_text(examples("Python")["python"])
        self.assert_logs_the_order(PYTHON, self.site.folder / "app.py")


if __name__ == "__main__":
    unittest.main()
