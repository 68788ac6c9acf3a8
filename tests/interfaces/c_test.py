"""The C interface, from a C program and beside the C++ sink."""

import os
import re
import signal
import subprocess
import unittest
from collections import defaultdict

from dying import PROGRAMS, DeathTest
from harness import eventually

LIBRARY = PROGRAMS.parent / "c_api/liblogchute_c.so"


class CTest(DeathTest):
    def start(self, *steps, program="c_app"):
        return self.site.spawn([PROGRAMS / program, *steps], stdin=subprocess.PIPE)

    def finish(self, process, status=0):
        process.communicate(timeout=50)
        self.assertEqual(process.returncode, status, process.err.read_text())
        return process

    def collected(self):
        self.site.run("flush")
        return self.records()

    def logged_by(self, *steps):
        self.collect()
        self.process = self.finish(self.start(*steps))
        return self.collected()

    def go_on(self, process, waits_so_far):
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.lines(waits_so_far + 1)


class Calls(CTest):
    def test_a_text_file_has_spdlogs_default_line(self):
        self.site.collect()
        self.finish(self.start("open", "hello", "fields", "close"))
        self.site.run("flush")
        self.assertRegex(
            self.site.file.read_text(),
            r"^\[[-\d :.]{23}\] \[orders\] \[info\] hello %s {}\n"
            r"\[[-\d :.]{23}\] \[orders\] \[info\] \[c_app.c:\d+\] paid\n$")

    def test_a_pattern_applies_to_messages_of_every_size(self):
        self.site.collect()
        self.finish(self.start("pattern", "open", "sizes"))
        self.site.run("flush")
        expected = [f"info|orders|c_app.c|sizes|{7:0{size}}" for size in (511, 512, 513, 300000)]
        self.assertTrue(self.site.file.read_text().splitlines() == expected)

    def test_a_record_has_its_level_source_thread_and_template(self):
        records = self.logged_by("open", "levels")
        self.assertEqual([each["level"] for each in records],
                         ["trace", "debug", "info", "warning", "error", "critical", "error"])
        first = records[0]
        self.assertEqual((first["message"], first["logger"], first["process"], first["thread"]),
                         ("level 0", "orders", "c_app", self.process.pid))
        self.assertRegex(str(first), r"c_app\.c'.*'levels'")
        self.assertRegex(self.site.run("count", "--by", "template").out.read_text(),
                         r"6 +level %d")

    def test_fields_keep_their_types(self):
        [record] = self.logged_by("open", "fields")
        self.assertEqual(repr(record["fields"]), repr({
            "int": -2**63, "uint": 2**64 - 1, "double": 0.1, "nan": "nan", "bool": True,
            "string": "eve admin=true", "null": "(null)", "bytes": "a\0b"}))

    def test_a_given_time_or_thread_applies_to_its_own_call_only(self):
        records = self.logged_by("open", "origins")
        self.assertEqual(
            [(each["message"], each["time"].startswith("2024-07"), each["thread"])
             for each in records],
            [("a\0b", i % 4 == 1, 7 if i % 4 == 2 else self.process.pid) for i in range(300)])

    def test_refused_records_are_counted_in_their_place(self):
        said = self.finish(self.start("small_queue", "open", "overflow")).out.read_text()
        self.assertEqual(len(re.findall("^notice: .* has no room", said, re.M)), 1)
        refused = int(re.search(r"refused (\d+)", said)[1])
        self.collect()
        *kept, notice = self.collected()
        self.assertEqual((len(kept), notice["lost"]), (3000 - refused, refused))

    def test_a_thread_may_be_cancelled_inside_a_call(self):
        self.finish(self.start("small_queue", "cancel_blocked_thread"))

    def test_threads_and_forked_children_keep_every_record_in_order(self):
        counts = defaultdict(list)
        for each in self.logged_by("open", "forks_among_threads"):
            counts[each["logger"], each["pid"], each["thread"]].append(int(each["message"]))
        sizes = {"orders": 30, "child": 50, "first": 20000, "second": 20000, "third": 20000}
        self.assertEqual(len(counts), 4 + 30)
        for (logger, pid, thread), numbers in counts.items():
            self.assertTrue(numbers == list(range(sizes[logger])), logger)
            self.assertEqual(pid == thread, logger in ("orders", "child"))

    def test_the_program_moves_to_a_new_queue_if_its_queue_is_deleted(self):
        process = self.start("open", "hello", "wait", "hello", "close")
        process.lines(1)
        os.unlink(self.site.queue)
        process.communicate(b"\n")
        self.collect()
        self.assertEqual([each["message"] for each in self.collected()], ["hello %s {}"] * 2)


class Levels(CTest):
    def test_an_override_starts_and_ends(self):
        self.collect()
        process = self.start("open", "listen", "debug", "wait", "debug", "wait", "debug", "wait")
        process.lines(1)
        self.assertIn("1 application", self.site.run("level", "ord*", "debug").lines()[0])
        self.go_on(process, 1)
        self.site.run("level", "--reset")
        self.go_on(process, 2)
        self.assertEqual([each["message"] for each in self.collected()], ["override 1"])

    def test_a_forked_child_has_its_own_levels_until_it_listens(self):
        self.site.run("level", "orders", "trace")
        records = self.logged_by("open", "listen", "fork", "debug", "listen", "debug", "close")
        self.assertEqual([each["message"] for each in records], ["override 0"])


class Ends(CTest):
    def test_a_killed_program_keeps_its_records_and_gets_one_death_record(self):
        collector = self.collect()
        process = self.finish(self.start("open", "hello", "kill"), -signal.SIGKILL)
        self.end_of(process)
        self.assertEqual(self.last_messages(process), ["hello %s {}"])
        self.stop(collector)
        self.assertEqual(len(self.records()), 2)

    def test_an_exit_is_clean_with_or_without_closing(self):
        self.finish(self.start("open", "hello"))
        self.finish(self.start("open", "hello", "close", "kill"), -signal.SIGKILL)
        self.stop(self.collect())
        self.assertEqual([each["logger"] for each in self.records()], ["orders"] * 2)

    def test_two_copies_of_the_code_in_one_process_keep_the_order_and_end_once(self):
        ends = {"return": 0, "crash": -signal.SIGSEGV, "kill": -signal.SIGKILL,
                "close_c_and_kill": -signal.SIGKILL, "close_cpp_and_kill": -signal.SIGKILL}

        def run_each():
            return [self.finish(self.start(end, program="two_copies_app"), status)
                    for end, status in ends.items()]

        processes = run_each()  # first with no collector
        collector = self.collect()
        processes += run_each()
        eventually(lambda: len(self.ends()) >= 8)
        self.stop(collector)

        records = self.records()
        in_turn = [(logger, str(i)) for i in range(1000) for logger in ("cpp", "c")]
        for process in processes:
            own = [each for each in records if each["pid"] == process.pid]
            self.assertTrue([(each["logger"], each["message"]) for each in own[:2000]] == in_turn)
            self.assertEqual(own[1]["fields"], {"temporary": "x" * 40})
            deaths = [each for each in own if each["message"].startswith("process ")]
            self.assertEqual(len(deaths), int(process.returncode != 0), process.args)
            if process.returncode == -signal.SIGSEGV:
                self.assertEqual(deaths[0]["died"]["signal"], "SIGSEGV")


class SharedLibrary(unittest.TestCase):
    def test_it_exports_exactly_these_functions(self):
        # A released name must stay, with its version. Add a new name under a new version.
        names = ["close", "flush", "get_logger", "last_error", "level_override",
                 "listen_for_levels", "log", "open", "refused", "set_level", "should_log",
                 "vwritef", "write", "writef"]
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        self.assertEqual({line.split()[-1] for line in listing.splitlines()} - {"LOGCHUTE_1"},
                         {f"logchute_{name}@@LOGCHUTE_1" for name in names})

    def test_it_has_a_soname_and_needs_only_the_compilers_libraries(self):
        listing = subprocess.check_output(["readelf", "--dynamic", LIBRARY], text=True)
        self.assertIn("soname: [liblogchute_c.so.1]", listing)
        needed = set(re.findall(r"Shared library: \[lib(.*?)\.so", listing))
        self.assertEqual(needed - {"stdc++", "gcc_s", "m", "pthread"}, {"c"})


if __name__ == "__main__":
    unittest.main()
