"""logchute.Handler, in real Python programs."""

import os
import signal
import subprocess
import sys
import textwrap
import unittest

from dying import PROGRAMS, DeathTest
from harness import eventually

START = """
import logging, logging.config, logging.handlers, multiprocessing, os, queue, sys, threading, time
import logchute
log = logging.getLogger("shop")
def install(**options):
    handler = logchute.Handler(**options)
    logging.root.addHandler(handler)
    logging.root.setLevel(1)
    return handler
"""


class PythonTest(DeathTest):
    def start(self, code):
        script = self.site.folder / f"app{len(self.site.processes)}.py"
        script.write_text(START + textwrap.dedent(code))
        self.site.environment["PYTHONPATH"] = str(PROGRAMS.parent / "python")
        python = os.environ.get("LOGCHUTE_TEST_PYTHON", sys.executable)
        return self.site.spawn([python, "-B", script], stdin=subprocess.PIPE)

    def logged_by(self, code, status=0):
        """The collector starts afterwards, so only the program can mark its end as clean."""
        self.process = self.start(code)
        self.assertEqual(self.process.wait(50), status, self.process.err.read_text())
        self.stop(self.collect())
        return self.records()

    def messages_of(self, code, status=0):
        return [each["message"] for each in self.logged_by(code, status)]


class Records(PythonTest):
    def test_levels_are_kept(self):
        records = self.logged_by("""
            install()
            logging.addLevelName(25, "NOTICE")
            for level in (5, 10, 20, 25, 30, 40, 50, 60):
                log.log(level, "x")
        """)
        self.assertEqual(
            [(each["level"], *each.get("fields", {}).values()) for each in records],
            [("trace", "Level 5"), ("debug",), ("info",), ("info", "NOTICE"), ("warning",),
             ("error",), ("critical",), ("critical", "Level 60")])

    def test_a_record_has_its_logger_source_thread_and_template(self):
        self.collect()
        process = self.start("""
            def pay():
                log.info("order %d: %s", 42, "注文 \\udcff \\0 {}")
            install(pattern="%n|%s|%!|%t|%v")
            pay()
        """)
        self.assertEqual(process.wait(), 0)
        self.assertEqual(process.err.read_text(), "")
        self.site.run("flush")
        [record] = self.records()
        self.assertEqual((record["logger"], record["thread"], record["message"]),
                         ("shop", process.pid, "order 42: 注文 \\udcff \0 {}"))
        self.assertRegex(self.site.run("tail", "--no-follow").lines()[0],
                         r"^shop\|app\d\.py\|pay\|\d+\|order 42")
        self.assertIn("order %d: %s", self.site.run("count", "--by", "template").out.read_text())

    def test_extra_fields_keep_their_types(self):
        [record] = self.logged_by("""
            import http, pathlib
            class Broken:
                def __str__(self):
                    raise KeyError
            logging.root.addHandler(logging.StreamHandler())  # its formatter adds attributes
            install()
            log.info("paid", extra={
                "int": -2**63, "uint": 2**64 - 1, "huge": 2**64, "float": 0.1, "bool": True,
                "text": "7", "none": None, "enum": http.HTTPStatus.OK, "list": [1, "a"],
                "path": pathlib.Path("/x"), "broken": Broken(), "a\\0b": "c\\0d", 5: "five"})
        """)
        self.assertEqual(repr(record["fields"]), repr({
            "int": -2**63, "uint": 2**64 - 1, "huge": str(2**64), "float": 0.1, "bool": True,
            "text": "7", "none": "None", "enum": 200, "list": "[1, 'a']", "path": "/x",
            "broken": "[logchute: cannot format] Broken: KeyError", "a\\x00b": "c\0d",
            "5": "five"}))

    def test_one_statement_may_log_other_fields_each_time_even_inside_itself(self):
        records = self.logged_by("""
            def paid(**extra):
                log.info("paid", extra=extra)
            class Nested:
                def __str__(self):
                    paid(a=1, b=2)
                    return "outer"
            install()
            for extra in ({"a": "x"}, {"a": -1}, {"b": 0.5}, {}, {"a": 0, "b": 0},
                          {"a": 3, "b": Nested()}):
                paid(**extra)
        """)
        self.assertEqual([each.get("fields") for each in records],
                         [{"a": "x"}, {"a": -1}, {"b": 0.5}, None, {"a": 0, "b": 0},
                          {"a": 1, "b": 2}, {"a": 3, "b": "outer"}])

    def test_a_traceback_is_a_part_of_its_record(self):
        with_traceback, with_stack = self.messages_of("""
            install()
            try:
                1 / 0
            except ZeroDivisionError:
                log.exception("failed")
            log.info("here", stack_info=True)
        """)
        self.assertRegex(with_traceback, r"(?s)^failed\nTraceback .*\nZeroDivisionError: .*zero$")
        self.assertRegex(with_stack, r"^here\nStack \(most recent call last\):\n")

    def test_a_call_that_cannot_be_formatted_is_kept(self):
        self.assertEqual(self.messages_of("install(); log.info('%d', 'x'); log.info({'a': 1})"),
                         ["[logchute: cannot format] %d <- ('x',)", "{'a': 1}"])
        self.assertIn("--- Logging error ---", self.process.err.read_text())

    def test_a_record_from_elsewhere_keeps_its_time_and_thread(self):
        [record] = self.logged_by("""
            logchute.Handler().handle(logging.makeLogRecord(
                {"name": "far", "msg": "x", "levelno": 30, "created": 1720000000.5, "thread": 7}))
        """)
        self.assertRegex(record["time"], r"^2024-07-0.*:40\.500000000")
        self.assertEqual((record["thread"], record["level"]), (7, "warning"))


class Configuration(PythonTest):
    def test_dictconfig_makes_a_handler_and_leaves_an_earlier_one_working(self):
        self.assertEqual(self.messages_of("""
            logging.getLogger("early").addHandler(logchute.Handler())
            logging.config.dictConfig({
                "version": 1, "disable_existing_loggers": False,
                "formatters": {"mine": {"format": "%(funcName)s: %(message)s"}},
                "handlers": {"chute": {"class": "logchute.Handler", "level": "WARNING",
                                       "formatter": "mine", "when_full": "drop",
                                       "queue": os.environ["LOGCHUTE_QUEUE"]}},
                "loggers": {"shop": {"handlers": ["chute"], "level": "DEBUG"}}})
            log.info("ignored")
            log.warning("kept")
            logging.getLogger("early").error("closed by dictConfig")
        """), ["<module>: kept", "closed by dictConfig"])

    def test_a_bad_option_names_its_cause(self):
        causes = {"queue='a\\nb'": "Error: .* control character", "queue='a\\0'": "zero byte",
                  "when_full='no'": "when_full is 'no'", "max_wait=-1": "max_wait is -1",
                  "limit=-1": "limit is -1", "start_collector='logchute collect'": "give a list",
                  "start_collector=['no-such']": "cannot start no-such"}
        started = {each: self.start(f"install({each})") for each in causes}
        for option, process in started.items():
            self.assertEqual(process.wait(), 1)
            self.assertRegex(process.err.read_text().splitlines()[-1], causes[option])

    def test_it_starts_its_collector_and_waits_for_the_file(self):
        process = self.start(f"""
            handler = install()
            log.info("waits")
            assert not handler.wait_for_files(0.01)
            logchute.Handler(start_collector=["{self.site.program}", "collect", "--file",
                                              "{self.site.file}"])
            assert handler.wait_for_files(50)
            assert open("{self.site.file}").read().endswith("] waits\\n")
        """)
        self.assertEqual(process.wait(), 0, process.err.read_text())
        # While the collector runs, it would make the queue again as the test's folder is deleted.
        eventually(lambda: self.site.start("stat", "--check").wait() != 0)

    def test_refused_records_are_counted(self):
        *kept, notice = self.logged_by("""
            handler = install(limit=1 << 20, when_full="drop")
            for _ in range(300):
                log.info("x" * 10000)
            handler.close()
            print(handler.refused)
        """)
        self.assertEqual([300 - len(kept), int(self.process.lines()[0])], [notice["lost"]] * 2)

    def test_logchute_level_changes_a_logger_also_in_a_forked_child(self):
        self.site.run("level", "shop", "debug")
        process = self.start("""
            def wait_for(logger, level):
                print("waiting", flush=True)
                while logger.level != level:
                    time.sleep(0.01)
            log.setLevel(logging.ERROR)
            handler = install(listen_for_levels=True)
            assert log.level == logging.DEBUG
            if os.fork():
                sys.exit(os.wait()[1] != 0)
            wait_for(log, logging.ERROR)
            later = logging.getLogger("db.pool")
            wait_for(later, logging.WARNING)
            handler.close()
            assert later.level == logging.NOTSET
        """)
        process.lines(1)
        self.site.run("level", "--reset")
        process.lines(2)
        self.site.run("level", "db.*", "warning")
        self.assertEqual(process.wait(50), 0, process.err.read_text())


class Processes(PythonTest):
    def test_an_ordinary_exit_is_no_death(self):
        messages = self.messages_of("""
            def busy():
                while True:
                    logging.getLogger("daemon").debug("busy")
            import atexit
            install(listen_for_levels=True)
            threading.Thread(target=busy, daemon=True).start()
            atexit.register(lambda: (logging.shutdown(), log.info("after shutdown")))
            raise RuntimeError("uncaught")
        """, status=1)
        self.assertEqual(set(messages) - {"busy"}, {"after shutdown"})

    def test_a_program_that_ends_with_no_collector_is_told_so(self):
        code = "del sys.modules['multiprocessing']; install(); log.info('waits')"
        self.assertEqual(self.messages_of(code), ["waits"])
        self.assertIn("no collector is running", self.process.err.read_text())

    def test_a_killed_program_keeps_its_last_record(self):
        last, end = self.messages_of("install(); log.info('last'); os.kill(os.getpid(), 9)",
                                     status=-signal.SIGKILL)
        self.assertEqual(last, "last")
        self.assertRegex(end, f"^process .*{self.process.pid}")

    def test_children_log_when_a_threaded_parent_forks(self):
        records = self.logged_by("""
            install()
            busy = threading.Thread(target=lambda: [log.debug("%d", i) for i in range(20000)])
            busy.start()
            for _ in range(20):
                if os.fork() == 0:
                    log.info("%d", os.getpid())
                    os._exit(0)
                assert os.wait()[1] == 0
            busy.join()
        """)
        children = [each for each in records if each["level"] == "info"]
        self.assertEqual((len(records), len(children)), (20020, 20))
        for each in children:
            self.assertEqual([each["pid"], each["thread"]], [int(each["message"])] * 2)

    def test_workers_of_multiprocessing_log_and_end_cleanly(self):
        code = """
            if {at_import}:
                install()
            def work(method):
                if not {at_import}:
                    install()
                log.info(method)
            if __name__ == "__main__":
                for method in ("fork", "spawn", "forkserver"):
                    worker = multiprocessing.get_context(method).Process(target=work, args=[method])
                    worker.start()
                    worker.join()
        """
        self.assertEqual(self.start(code.format(at_import=True)).wait(), 0)
        self.assertEqual(self.messages_of(code.format(at_import=False)),
                         ["fork", "spawn", "forkserver"] * 2)


if __name__ == "__main__":
    unittest.main()
