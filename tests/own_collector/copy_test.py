"""<logchute/collector.h>: a program that starts a second copy of itself as its collector."""

import contextlib
import os
import re
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import StreamTest, eventually

BUILD = Path(os.environ["LOGCHUTE_BUILD"])
APP = str(BUILD / "bin/own_collector_app")
TITLE = "logchute: collector for "


def read(path):
    try:
        return Path(path).read_bytes().decode(errors="replace")
    except OSError:  # the file is not there yet, or the process has ended
        return ""


class CopyTest(StreamTest):
    def setUp(self):
        super().setUp()
        self.folder = self.site.folder
        self.addCleanup(self.kill_copies)

    def copies(self):
        """Those that this test's programs have started, which have its folder as an argument."""
        lines = {int(pid): read(f"/proc/{pid}/cmdline") for pid in os.listdir("/proc")
                 if pid.isdigit()}
        return [pid for pid, line in lines.items()
                if line.startswith(TITLE) and str(self.folder) in line]

    def kill_copies(self):
        """Returns once they have ended, and so have released their locks."""
        for pid in self.copies():
            with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid)) as process:
                signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
                select.select([process], [], [])


class OwnCollector(CopyTest):
    def start(self, *arguments, program=APP, **options):
        command = [program, *(arguments or ("--file", "app.log"))]
        return self.site.spawn(command, stdin=subprocess.PIPE, bufsize=0, cwd=self.folder,
                               **options)

    def say(self, app, line):
        before = len(app.lines())
        app.stdin.write(line.encode() + b"\n")
        eventually(lambda: app.lines()[before:][-1:] == [line])

    def finish(self, app):
        """Returns the messages in the file, once the program and its copy have ended."""
        app.stdin.close()
        app.wait(60)
        eventually(lambda: not self.copies())
        return [line.removeprefix("app: ") for line in read(self.site.file).splitlines()]

    def log_until_written(self, app, line):
        """A sink looks for its collector only once a second, and only when it logs."""
        eventually(lambda: self.say(app, line) or line in read(self.site.file))

    def installed(self):
        return shutil.copy(APP, self.folder / "installed")

    def test_static_initialisers_log_once_and_the_copy_ends_by_itself(self):
        app = self.start()
        self.say(app, "hello")
        self.assertEqual(len(self.copies()), 1)
        lines = self.finish(app)
        self.assertEqual(len(lines), 4, lines)
        self.assertIn("bare, before main", lines.pop(1))
        self.assertEqual(lines, ["before main", "hello", "after main"])
        self.assertEqual((app.returncode, app.err.read_text()), (0, ""))
        self.assertFalse((self.folder / "destroyed").exists())

    def test_the_last_line_and_the_death_survive_kill_9(self):
        app = self.start()
        self.say(app, "last words")
        app.kill()
        lines = self.finish(app)
        self.assertEqual(lines[-2], "last words")
        self.assertIn(f"process own_collector_app ({app.pid})", lines[-1])

    def test_ctrl_c_does_not_reach_the_copy(self):
        app = self.start(start_new_session=True)
        self.say(app, "last words")
        self.assertNotEqual(os.getsid(self.copies()[0]), app.pid)
        os.killpg(app.pid, signal.SIGINT)
        self.assertEqual(self.finish(app)[-1], "last words")

    def test_a_killed_copy_is_started_again_whatever_became_of_the_programs_file(self):
        program = self.installed()
        (self.folder / "bin").mkdir()
        (self.folder / "bin/link").symlink_to(program)
        self.site.environment["PATH"] = "bin"
        app = self.start(program="link")
        self.say(app, "cd /")
        os.remove(program)
        self.kill_copies()
        self.log_until_written(app, "deleted")
        Path(program).write_text("#!/bin/sh\nexit 1\n")
        os.chmod(program, 0o755)
        self.kill_copies()
        self.log_until_written(app, "replaced")
        self.kill_copies()
        self.assertEqual(self.finish(app)[2:], app.lines() + ["after main"])
        self.assertEqual(app.err.read_text(), "")

    def test_relative_paths_start_where_start_collector_was_called(self):
        (self.folder / "sub").mkdir()
        app = self.start("--cd", "sub", "--file", "../app.log")
        self.assertEqual(self.finish(app)[-1], "after main")

    def test_two_instances_share_a_copy_which_outlives_the_first(self):
        first, second = self.start(), self.start()
        self.say(first, "first")
        self.say(second, "second")
        copy = eventually(self.copies)
        first.stdin.close()
        first.wait(60)
        self.log_until_written(second, "alone")
        self.assertEqual((len(copy), self.copies()), (1, copy))
        lines = self.finish(second)
        self.assertEqual([lines.count(each) for each in ("before main", "first", "second")],
                         [2, 1, 1])
        self.assertEqual(first.err.read_text() + second.err.read_text(), "")

    def test_the_copy_keeps_no_descriptor_and_other_children_get_no_mark(self):
        reading, writing = os.pipe()
        app = self.start(pass_fds=[writing])
        self.say(app, "!env >environment")
        copy = self.copies()[0]
        self.assertNotIn(os.readlink(f"/proc/self/fd/{writing}"),
                         [os.path.realpath(each).rpartition("/")[2]
                          for each in Path(f"/proc/{copy}/fd").iterdir()])
        os.close(reading)
        os.close(writing)
        names = set(re.findall(r"^(LOGCHUTE\w*)=", read(self.folder / "environment"), re.M))
        self.assertLessEqual(names, {*self.site.environment, "LOGCHUTE_QUEUE"})

    def test_arguments_alone_cannot_make_the_program_a_collector(self):
        app = self.start(f"--logchute-folder={self.folder}", "collect", "--file", "app.log")
        self.say(app, "still the application")
        self.assertEqual(self.finish(app), [])

    def test_a_forgotten_first_line_is_an_error_and_starts_nothing(self):
        app = self.start("--forget", "--file", "app.log")
        self.assertEqual(self.finish(app), [])
        self.assertRegex(app.err.read_text(), r"thrown: .*run_collector_if_copy\(\) first in main")

    def test_a_copy_that_fails_tells_the_program_and_the_records_wait(self):
        app = self.start("--no-such-option")
        app.says("notice: .*did not start.*--no-such-option")
        self.finish(app)
        self.site.environment["FAIL_IN_COPY"] = "1"
        app = self.start()
        app.says("notice: .*did not start.*the lock is taken")
        self.finish(app)
        del self.site.environment["FAIL_IN_COPY"]
        self.assertEqual(self.finish(self.start()).count("before main"), 3)

    def test_a_copy_that_hangs_in_an_initialiser_is_reported(self):
        self.site.environment["HANG_IN_COPY"] = "1"
        app = self.start()
        eventually(lambda: self.say(app, "waiting") or "has not opened" in app.err.read_text())
        app.kill()
        app.wait()

    def test_a_setuid_or_setgid_program_is_refused_on_both_sides(self):
        program = self.installed()
        for mode in (0o4755, 0o2755):
            os.chmod(program, mode)
            app = self.start(program=program)
            self.assertEqual(self.finish(app), [])
            self.assertIn("thrown: a program that is setuid or setgid", app.err.read_text())
            copy = self.start(f"--logchute-folder={self.folder}", "collect", "--transient",
                              "--file", "app.log", program=TITLE + "app", executable=program)
            self.assertEqual((self.finish(copy), copy.returncode), ([], 1))
            self.assertIn("setuid or setgid", copy.err.read_text())

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file to any group")
    def test_the_copys_name_cannot_turn_off_the_log_of_a_setgid_program(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the file system ignores the setgid bit")
        program = self.installed()
        os.chown(program, -1, 65534)
        os.chmod(program, 0o2750)
        self.finish(self.start(program=TITLE + "app", executable=program))
        self.assertIn("app: before main", self.site.run("dump").lines())

    def test_the_collectors_libraries_are_private(self):
        archive = BUILD / "own_collector/liblogchute_own_collector.a"

        def symbols(file, which):
            listed = subprocess.check_output(["nm", "-gj", which, file], text=True)
            return [name for name in listed.split() if not name.endswith(".logchute")]

        self.assertIn("logchute_collector_entry", symbols(archive, "--defined-only"))
        for file, which, theirs in (
            (archive, "--defined-only", "5boost|3CLI|4toml|6spdlog|4absl|3fmt"),
            (archive, "--undefined-only", "6spdlog"),
            (BUILD / "bin/desktop", "--defined-only", "5boost|3CLI|4toml"),
        ):
            found = [name for name in symbols(file, which) if re.search(theirs, name)]
            self.assertEqual(found[:5], [], file)


class DesktopExample(CopyTest):
    def test_started_with_no_folders_it_leaves_its_log_and_its_crash_report(self):
        program = shutil.copy(BUILD / "bin/desktop", self.folder)
        home = self.folder / "home"
        self.site.environment.update(HOME=str(home), PATH="")
        app = self.site.spawn([program], cwd=self.folder)
        self.assertEqual(app.wait(60), -signal.SIGABRT, app.err.read_text())
        eventually(lambda: not self.copies())

        notes = home / ".local/state/notes"
        self.assertRegex(read(notes / "notes.log"),
                         r"(?s)started\n.*saving title=shopping list\n.*SIGABRT.*desktop .* died")
        (report,) = (notes / "crashes").iterdir()
        for expected in ("SIGABRT", "saving title=shopping list", " main"):
            self.assertIn(expected, read(report))


if __name__ == "__main__":
    unittest.main()
