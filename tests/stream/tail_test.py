"""tail and show, as people and scripts use them."""

import contextlib
import json
import os
import pty
import shlex
import signal
import subprocess
import time
import tty
import unittest

import client
from harness import StreamTest, eventually, numbered


class Tail(StreamTest):
    def printed(self, *arguments):
        return self.site.run("tail", "--no-follow", "-o", "message", *arguments).lines()

    def on_terminal(self, *arguments, until=None, meanwhile=lambda: None, **environment):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        tty.setraw(theirs)
        self.site.environment.update({"NO_COLOR": "", "TERM": "xterm", **environment})
        self.site.start(*arguments, stdout=theirs)
        os.close(theirs)
        meanwhile()
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while not (until and until in shown[-100:]) and (more := os.read(ours, 65536)):
                shown += more
        return shown

    def test_tail_prints_the_last_ten_then_follows(self):
        self.site.collect()
        self.site.send(*numbered(15))
        tail = self.site.tail("-o", "message")
        self.site.send(b"live")
        self.assertEqual(tail.lines(at_least=11), [f"{n} " for n in range(5, 15)] + ["live"])

    def test_text_is_what_the_file_holds(self):
        self.site.collect()
        self.site.send(b"plain", b"\x1b[2J\x00\xff", b"x" * 100_000)
        self.site.run("flush")
        self.assertEqual(
            self.site.run("tail", "--no-follow").out.read_bytes(), self.site.file.read_bytes()
        )

    def test_options_filter_the_records(self):
        self.site.collect()
        self.site.send(b"filled 1", b"refund 2", logger="orders.eu")
        self.site.send(b"timeout", logger="db", level="error")
        self.assertEqual(self.printed("orders.*", "-n", "1"), ["refund 2"])
        self.assertEqual(self.printed("-x", "orders.*", "--exclude", "none"), ["timeout"])
        self.assertEqual(self.printed("--level", "warn"), ["timeout"])
        self.assertEqual(self.printed("--grep", r"d \d"), ["filled 1", "refund 2"])
        self.assertEqual(self.printed("--process", str(self.site.processes[2].pid)), ["timeout"])
        self.assertEqual(len(self.printed("--since", "1h")), 3)
        self.assertEqual(self.printed("--until", "1h"), [])
        last = json.loads(self.site.run("tail", "--no-follow", "-o", "json").lines()[-1])
        self.assertEqual(self.printed("--since", last["time"]), ["timeout"])

    def test_a_tail_with_an_end_stops_there(self):
        self.site.collect()
        self.site.send(b"in time")
        self.assertEqual(
            self.site.run("tail", "-o", "message", "--until", "+200ms").lines(), ["in time"]
        )

    def test_answers_with_an_end_wait_for_streams_that_lag(self):
        self.site.collect("--history", "64MiB", "--stream-budget", "1MiB")
        self.site.send(*numbered(34, 1_000_000), logger="ab")
        self.site.run("tail", "nothing", "--no-follow")  # returns once they are all in history
        # By reading that much, each earns two seconds of wait budget.
        stalled = [client.Subscription(self.site.socket, topic=f"*{x}*", n="all") for x in "ab"]
        for stream in stalled:
            stream.take(34)
        for topic in "ab":
            self.site.send(*numbered(5000, 1000), logger=topic)
        self.site.send(b"newest", logger="last")
        askers = [
            self.site.start("tail", "last", "-o", "message", "--no-follow"),
            self.site.start("tail", "last", "-o", "message", "-n", "all", "--until", "+100ms"),
            self.site.start("show", "10035"),
        ]
        self.assertEqual([(each.wait(), each.lines()) for each in askers], [(0, ["newest"])] * 3)

    def test_a_tail_that_is_cut_off_before_its_end_fails(self):
        for until in ("now", "+1s"):
            collector = self.site.collect()
            self.site.send(*numbered(5000, 1000))
            tail = self.site.start("tail", "-n", "all", "--until", until, stdout=subprocess.PIPE)
            tail.stdout.readline()
            collector.kill()
            tail.communicate()
            self.assertEqual(tail.returncode, 1)
            self.assertIn("collector", tail.err.read_text())

    def test_wrong_usage_names_the_cause(self):
        for *arguments, cause in [
            ("tail", "--grep", "(", "missing )"),
            ("tail", "--since", "soon", "not a time"),
            ("tail", "--cursor", "x", "not a cursor"),
            ("tail", "--until", "now", "--cursor-file", self.site.queue + ".cursor", "--since"),
            ("tail", "-n", "many", "many"),
            ("show", "1", "--bytes", "9-1", "not a range"),
            ("show", "number"),
            ("collect", "--fragment-size", "1", "out of range"),
        ]:
            self.assertIn(cause, self.site.run(*arguments, status=2).err.read_text())

    def test_without_a_collector_tail_shows_what_waits_and_then_goes_on(self):
        self.site.send(b"one", b"two", b"three")
        self.assertEqual(self.printed("--grep", "^t"), ["two", "three"])
        tail = self.site.start("tail", "-n", "2", "-o", "message")
        tail.says("no collector")
        tail.lines(at_least=2)
        self.site.send(b"four")
        self.site.collect()
        self.site.send(b"five")
        self.assertEqual(tail.lines(at_least=4), ["two", "three", "four", "five"])

    def test_tail_waits_for_a_queue_that_does_not_exist_yet(self):
        tail = self.site.start("tail", "-o", "message")
        tail.says("no collector")
        self.site.send(*numbered(20))
        self.site.collect()
        self.assertEqual(len(tail.lines(at_least=20)), 20)

    def test_a_tail_that_waited_for_a_collector_leaves_out_the_journal(self):
        journal = ("--journal", str(self.site.folder / "journal"))
        self.site.send(*numbered(30))
        self.site.run("collect", "--transient", *journal)
        for rebooted in (False, True):
            if rebooted:
                self.site.run("remove")
            tail = self.site.start("tail", "-o", "message")
            tail.says("no collector")
            self.site.send(*[b"new"] * 20)
            collector = self.site.collect(*journal)
            self.assertEqual(tail.lines(at_least=20), ["new"] * 20)
            collector.send_signal(signal.SIGINT)
            collector.wait()

    def test_a_count_of_refusals_that_may_still_grow_is_not_the_last_word(self):
        resume = ("--cursor-file", str(self.site.folder / "cursor"))
        collector = self.site.collect("--queue-size", "1MiB")
        collector.send_signal(signal.SIGINT)
        collector.wait()
        flood = ("send", "--when-full", "drop", "--count", "2000", "--size", "1000")
        self.site.run(*flood, status=1)
        self.assertRegex(self.printed(*resume)[-1], "^lost")
        self.site.run(*flood, status=1)
        self.site.collect()
        refused = json.load(client.get(self.site.socket, "/status"))["refused"]
        self.assertRegex("".join(self.printed(*resume)), f"^lost {refused} records")

    def test_tail_goes_on_where_it_was_across_collectors(self):
        collector = self.site.collect()
        tail = self.site.tail("-o", "message")
        lines = numbered(600)  # many of them share a millisecond
        for turn, how in enumerate([signal.SIGINT, signal.SIGKILL]):
            self.site.send(*lines[300 * turn:300 * turn + 150])
            tail.lines(at_least=300 * turn + 150)
            collector.send_signal(how)
            collector.wait()
            self.site.send(*lines[300 * turn + 150:300 * turn + 300])
            collector = self.site.collect()
        self.assertEqual(tail.lines(at_least=600), [each.decode() for each in lines])

    def test_tail_follows_a_queue_that_is_deleted_and_made_anew(self):
        self.site.collect()
        tail = self.site.tail("-o", "message")
        self.site.send(b"old", b"old")
        tail.lines(at_least=2)
        os.remove(self.site.queue)
        os.remove(self.site.socket)
        self.site.send(b"new")
        self.assertEqual(tail.lines(at_least=3), ["old", "old", "new"])
        eventually(lambda: os.path.exists(self.site.socket))
        self.assertEqual(self.printed("-n", "1"), ["new"])

    def test_a_script_resumes_from_its_cursor_file_and_is_told_of_a_gap(self):
        resume = ("--cursor-file", str(self.site.folder / "cursor"))
        collector = self.site.collect()
        self.site.send(b"one")
        self.assertEqual(self.printed(*resume), ["one"])
        self.site.send(*numbered(20))
        self.assertEqual(len(self.printed(*resume)), 20)
        self.assertEqual(self.printed(*resume), [])

        self.site.send(b"only", b"in the file")
        collector.send_signal(signal.SIGINT)
        collector.wait()
        self.site.collect()
        self.site.send(b"later")
        notice, later = self.printed(*resume)
        self.assertRegex(notice, "^lost 2 records: .*app.log$")
        self.assertEqual(later, "later")
        self.site.run("tail", "--no-follow", "-n", "all").says("only to record 24.*app.log")

    def test_a_cursor_file_is_saved_a_few_times_a_second_and_when_records_stop(self):
        self.site.collect()
        file = self.site.folder / "cursor"
        start = time.monotonic()
        tail = self.site.tail("--cursor-file", str(file), stdout=subprocess.PIPE)
        eventually(file.exists)
        saved = set()
        for _ in range(50):
            self.site.run("send", "one")
            tail.stdout.readline()
            saved.add(file.read_text())
        self.assertLessEqual(len(saved), 1 + 4 * (time.monotonic() - start))
        eventually(lambda: file.read_text().endswith("-51-51-51\n"))

    def test_a_terminal_gets_colour_and_highlights_but_no_logged_control_bytes(self):
        self.site.collect()
        self.site.send(
            "café \x1b[2J\r\x9b".encode() + b"\xff needle", level="error", logger="a\x07"
        )
        inert = "café \\x1b[2J\\x0d\\xc2\\x9b\\xff ".encode()
        arguments = ("tail", "--no-follow", "--grep", "ne+dle")
        self.assertEqual(
            self.on_terminal(*arguments).partition(b"] ")[2],
            b"[a\\x07] [\x1b[31;1merror\x1b[m] " + inert + b"\x1b[7mneedle\x1b[m\n",
        )
        self.assertNotIn(b"\x1b", self.on_terminal(*arguments, NO_COLOR="1"))
        self.assertEqual(self.on_terminal("show", "1"), inert + b"needle\n")
        as_json = self.on_terminal(*arguments, "-o", "json")
        self.assertNotIn("\x9b", as_json.decode())
        self.assertIn("\x9b", json.loads(as_json)["message"])

    def test_a_collector_knows_a_terminal_by_any_name(self):
        logged = "a\x1b[2J\x9b"
        for path in ("-", "/dev/stdout"):
            collect = ("collect", "--transient", "--file", path, "-o")
            self.site.send(logged.encode())
            self.assertEqual(self.on_terminal(*collect, "message"), b"a\\x1b[2J\\xc2\\x9b\n")
            self.site.send(logged.encode())
            as_json = self.on_terminal(*collect, "json")
            self.assertNotIn("\x9b", as_json.decode())
            self.assertEqual(json.loads(as_json)["message"], logged)

    def test_a_terminal_marks_a_record_that_was_overtaken(self):
        def log():
            eventually(self.site.subscribers)
            self.site.send(b"y" * 200_000, b"x" * 3_000_000 + b"end", b"small")
            self.printed("-n", "0")

        self.site.collect()
        shown = self.on_terminal(
            "tail", "-o", "message", until=b"end\n", meanwhile=log, NO_COLOR="1"
        )
        self.assertIn(b"small\n", shown)
        self.assertIn(b"\n(late) xxx", shown)
        self.assertNotIn(b"(late) small", shown)

    def test_tail_ends_quietly_when_its_reader_has_gone(self):
        self.site.collect()
        for count in (1, 5000):
            self.site.send(*numbered(count, 100))
            tail = self.site.start("tail", "-n", "all", stdout=subprocess.PIPE)
            tail.stdout.readline()
            tail.stdout.close()
            self.assertIn(tail.wait(timeout=60), (0, -signal.SIGPIPE))
            self.assertEqual(tail.err.read_text(), "")

    def test_show_and_tail_print_a_part_of_a_large_record(self):
        self.site.collect()
        self.site.send(b"0123456789" * 10_000)
        self.assertEqual(
            self.site.run("show", "1", "--bytes", "70002-70004").out.read_bytes(), b"234"
        )
        self.assertRegex(
            self.site.run("show", "9", status=1).err.read_text(),
            r"record 9 is not in history; the newest so far is \d\n",
        )

    def test_a_part_of_a_large_record_ends_with_the_command_that_shows_it_all(self):
        def check(*source):
            [line] = self.printed("--bytes", "0-3", *source)
            start, command = line.removesuffix("]").split("; logchute ")
            self.assertEqual(start, "0123 [bytes 0-3 of 100000")
            return shlex.split(command)

        journal = ["--journal", str(self.site.folder / "the journal")]
        self.site.send(b"0123456789" * 10_000)
        self.assertEqual(check(), ["show", "1", "--queue", self.site.queue])
        self.site.collect(*journal)
        self.assertEqual(check(), ["show", "1", "--queue", self.site.queue])
        self.site.run("flush")
        self.assertEqual(check(*journal), ["show", "1", *journal])

    def test_a_queue_may_lie_deeper_than_a_socket_address_reaches(self):
        deep = self.site.folder / ("folder " * 20)
        deep.mkdir()
        self.site.queue = str(deep / ("é" * 70))
        self.site.collect()
        self.site.send(b"from the deep")
        self.assertEqual(self.printed(), ["from the deep"])


if __name__ == "__main__":
    unittest.main()
