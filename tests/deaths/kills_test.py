"""Each end gets exactly one record, whatever happens to the collector."""

import collections
import os
import signal
import unittest

from dying import PROGRAMS, DeathTest
from harness import eventually


class KillsTest(DeathTest):
    def test_a_collector_that_was_away_reports_the_end_with_its_last_records(self):
        self.app("info=clean")
        app = self.app("debug=last words", "signal=9")
        collector = self.collect()
        self.assertIn("ended without closing its log", self.end_of(app)["message"])
        self.assertEqual(self.last_messages(app), ["last words"])
        self.stop(collector)
        self.stop(self.collect())
        self.assertEqual(len(self.ends()), 1)

    def test_more_ends_than_slots_all_get_their_record(self):
        first = self.app("handler", "abort")
        pids = [self.app("signal=9").pid for _ in range(2200)]
        self.stop(self.collect("--deaths", "each"))
        self.assertEqual(collections.Counter(each["pid"] for each in self.ends()),
                         collections.Counter([first.pid, *pids]))
        self.assertEqual(self.end_of(first)["died"], {"signal": "SIGABRT"})

    def test_a_collector_that_is_killed_while_it_reports_repeats_and_loses_nothing(self):
        # The first ten ends get a record each, and the other five share one.
        for point, hit in [("marked", 1), ("appended", 1), ("slot_cleared", 1), ("marked", 11),
                           ("appended", 11), ("slot_cleared", 13), ("slot_cleared", 15)]:
            with self.subTest(point=point, hit=hit):
                self.site.file.unlink(missing_ok=True)
                for _ in range(15):
                    self.app("handler", "segv")
                doomed = self.site.spawn(
                    [str(PROGRAMS / "crashing_logchute"), "collect", "--queue", self.site.queue,
                     "--file", str(self.site.file), "-o", "json"],
                    env={**os.environ, "LOGCHUTE_CRASH": f"9 {hit} death.{point}"})
                self.assertEqual(doomed.wait(), -signal.SIGKILL)
                self.stop(self.collect())
                self.assertEqual(sum(each["died"].get("count", 1) for each in self.ends()), 15)

    def test_a_writer_that_wants_the_slot_that_is_being_freed_still_gets_its_record(self):
        self.app("leak")  # it ends cleanly, and leaves its slot for the collector to free
        collector = self.site.spawn(
            [str(PROGRAMS / "crashing_logchute"), "collect", "--queue", self.site.queue,
             "--file", str(self.site.file), "-o", "json"],
            env={**os.environ, "LOGCHUTE_CRASH": f"{signal.SIGSTOP:d} 1 death.slot_cleared"})
        os.waitid(os.P_PID, collector.pid, os.WSTOPPED)
        # A writer's id chooses the slot that it tries first, so make the ids go once around.
        last_owner_at, slots = 1160, 2048  # from shared/queue/layout.h
        with open(self.site.queue, "r+b") as queue:
            os.pwrite(queue.fileno(), ((1 << 21) + slots).to_bytes(8, "little"), last_owner_at)
        app = self.waiting_app("wait", "_exit=3")
        collector.send_signal(signal.SIGCONT)
        self.site.run("flush")
        self.go_on(app)
        self.stop(collector)
        self.assertEqual(len(self.ends(app)), 1)

    def test_a_writer_that_has_moved_to_a_new_queue_gets_one_record(self):
        collector = self.collect()
        app = self.waiting_app("info=old", "wait", "info=new", "signal=9")
        os.unlink(self.site.queue)
        collector.says("was deleted")
        eventually(lambda: os.path.exists(self.site.queue))
        self.go_on(app)
        self.end_of(app)
        self.stop(collector)
        self.assertEqual(len(self.ends()), 1)


if __name__ == "__main__":
    unittest.main()
