"""What a forwarder does when its backend, its journal or its collector fails."""

import re
import signal
import unittest
from pathlib import Path

from forwarding import ForwardTest, Reply, incompressible, items, stop, texts
from harness import eventually, numbered


class Retries(ForwardTest):
    def test_records_wait_through_an_outage_and_a_kill(self):
        collector = self.site.forward(self.server.bulk)
        self.site.send(*numbered(20_000))
        self.site.run("flush")
        status = self.site.status(lambda now: "problem" in now)
        self.assertEqual(status["lag_records"], 20_000)
        self.assertGreater(status["lag_seconds"], 0)
        self.assertIn("cannot reach " + self.server.address, status["last_error"])
        self.site.run("stat", "--check", status=1)
        collector.kill()
        self.server.start()
        self.site.forward(self.server.bulk)
        status = self.site.settled()
        self.assertEqual(self.server.messages(), texts(numbered(20_000)))
        self.assertEqual((status["sent"], status["lag_seconds"]), (20_000, 0))
        self.assertNotIn("problem", status)

    def test_a_restart_repeats_nothing_that_was_acknowledged(self):
        self.server.start()
        for message in (b"one", b"two"):
            collector = self.site.forward(self.server.bulk)
            self.site.send(message)
            self.assertNotIn("not yet sent", stop(collector))
        self.assertEqual(self.server.messages(), ["one", "two"])

    def test_a_request_without_a_real_answer_is_sent_again_with_the_same_ids(self):
        self.server.start(self.server.in_turn(None, Reply(200, b"<html>log in</html>"), Reply(500)))
        self.site.send(b"one")
        self.site.forward(self.server.bulk)
        self.assertEqual(self.site.settled()["sent"], 1)
        self.assertEqual([each.body for each in self.server.asked], [self.server.asked[0].body] * 4)

    def test_a_silent_backend_is_tried_again(self):
        self.server.start(self.server.hang)
        self.site.forward(self.server.bulk, "--forward-timeout", "100ms")
        self.site.send(b"one")
        self.assertIn("timed out", self.site.status(lambda now: "problem" in now)["problem"])
        self.server.answer = lambda request: Reply()
        self.assertEqual(self.site.settled()["sent"], 1)

    def test_retry_after_holds_back_large_records_too_and_outlasts_a_stop(self):
        self.server.start(self.server.in_turn(Reply(429, headers={"Retry-After": "3000"})))
        collector = self.site.forward(self.server.bulk, "--large-size", "1KiB")
        self.site.send(b"x" * 2000)
        self.site.status(lambda now: "problem" in now)
        self.site.send(b"one")
        self.assertIn("2 records not yet sent", stop(collector))
        self.assertEqual(len(self.server.asked), 1)

    def test_plain_otlp_to_a_port_for_tls_sets_nothing_aside(self):
        self.server.start(lambda _: Reply(400, b"Client sent an HTTP request to an HTTPS server."))
        self.site.forward(f"otlp=http://{self.server.address}")
        self.site.send(b"kept")
        status = self.site.status(lambda now: "problem" in now or now["set_aside"])
        self.assertEqual(status["set_aside"], 0)
        self.assertIn("https://", status["problem"])

    def test_each_item_has_its_own_result(self):
        bad = {"status": 400, "error": {"type": "mapper_parsing_exception", "reason": "no"}}
        thrown = {"status": 500, "error": {"type": "null_pointer_exception"}}
        first = items({"status": 201}, {"status": 429}, bad, {"status": 409}, {"status": 503},
                      thrown)
        self.server.start(self.server.in_turn(first))
        self.site.send(*numbered(6))
        self.site.forward(self.server.bulk)
        status = self.site.settled()
        self.assertEqual(self.server.asked[1].messages(), ["1 ", "4 "])
        self.assertEqual((status["sent"], status["set_aside"]), (4, 2))
        [refused, _] = self.site.set_aside()
        self.assertEqual(refused["message"], "2 ")
        self.assertEqual(refused["reason"], "mapper_parsing_exception: no")

    def test_a_record_over_a_size_limit_is_set_aside_and_blocks_no_other(self):
        self.server.start(lambda request: Reply(413) if len(request.body) > 20_000 else Reply())
        self.site.send(*numbered(300), b"x" * 30_000, b"y" * 200_000, b"last")
        self.site.forward(self.server.bulk, "--forward-max-size", "100kB")
        self.assertEqual(self.site.settled()["set_aside"], 2)
        self.assertEqual(self.server.messages(), texts(numbered(300)) + ["last"])
        reasons = {len(each["message"]): each["reason"] for each in self.site.set_aside()}
        self.assertIn("413", reasons[30_000])
        self.assertIn("--forward-max-size", reasons[200_000])

    def test_large_records_hold_up_no_small_one_and_outlive_a_kill(self):
        server = self.server
        server.start(lambda request: server.hang(request) if len(request.body) > 65536 else Reply())
        collector = self.site.forward(server.bulk)
        large = numbered(30, 100_000)
        for number, message in enumerate(large):
            self.site.send(message, b"small %d" % number)
        self.site.status(lambda now: (now["sent"], now["lag_records"]) == (30, 30))
        collector.kill()
        server.answer = lambda request: Reply()
        self.site.forward(server.bulk)
        self.site.settled()
        self.assertEqual([each for each in server.messages() if len(each) > 99], texts(large))

    def test_a_huge_record_that_the_filter_refuses_is_neither_sent_nor_lost(self):
        self.server.start()
        self.site.forward(self.server.bulk, "--forward-exclude", "noisy")
        for topic in "noisy", "wanted", "noisy":
            self.site.run("send", "--logger", topic, "--count", "1", "--size", "2MiB")
        status = self.site.settled()
        self.assertEqual((status["sent"], status["lost"]), (1, 0))

    def overflow(self, logged):
        self.site.forward(self.server.bulk, "--journal-size", "2MiB")
        self.site.send(*logged)
        self.site.run("flush")
        self.site.status(lambda now: now["lost"] > 0)  # while the backend is still down
        self.server.start()
        return self.site.settled()

    def check_each_is_sent_or_counted(self, logged, status):
        documents = [each for request in self.server.taken for each in request.documents()]
        notices = [each for each in documents if "lost" in each]
        arrived = {each["message"] for each in documents} & set(texts(logged))
        self.assertEqual(len(arrived), len(documents) - len(notices))
        self.assertEqual(len({each["_id"] for each in documents}), len(documents))
        self.assertEqual(sum(each["lost"] for each in notices), len(logged) - len(arrived))
        self.assertEqual(status["lost"], len(logged) - len(arrived))
        self.assertRegex(notices[0]["message"], r"^lost \d+ record")
        self.assertIn(logged[-1].decode(), arrived)

    def test_what_the_journal_dropped_is_counted_in_its_place(self):
        logged = incompressible(20_000, 500)
        self.check_each_is_sent_or_counted(logged, self.overflow(logged))

    def test_so_are_large_records(self):
        logged = incompressible(120, 100_000)
        self.check_each_is_sent_or_counted(logged, self.overflow(logged))

    def test_a_damaged_segment_is_skipped_once(self):
        logged = incompressible(5000, 500)
        for chunk in (logged[:4000], logged[4000:]):
            self.site.send(*chunk)
            stop(self.site.collect("--journal", str(self.site.journal)))
        segment = max(self.site.journal.iterdir(), key=lambda file: file.stat().st_size)
        with segment.open("r+b") as file:
            file.seek(segment.stat().st_size // 2)
            file.write(b"damage")
        self.server.start()
        stop(self.site.forward(self.server.bulk))
        self.site.forward(self.server.bulk)
        self.check_each_is_sent_or_counted(logged, self.site.settled())

    def test_memory_stays_flat_through_an_outage(self):
        collector = self.site.forward(self.server.bulk, "--history", "0")

        def kibibytes_after(rounds):
            for _ in range(rounds):
                self.site.run("send", "--count", "10000", "--size", "400")
                self.site.run("flush")
            status = Path(f"/proc/{collector.pid}/status").read_text()
            return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

        if re.search("lib[at]san", Path(f"/proc/{collector.pid}/maps").read_text()):
            self.skipTest("sanitizers keep what is freed")
        before = kibibytes_after(5)
        self.assertLess(kibibytes_after(40) - before, 20_000)  # of the 160 MB that were logged
        self.assertEqual(self.site.status()["lag_records"], 450_000)


class Configuration(ForwardTest):
    def configure(self, *tables):
        file = self.site.folder / "logchute.toml"
        file.write_text("".join(f'[[forward]]\nkind = "opensearch"\n{each}\n' for each in tables))
        return str(file)

    def test_each_has_its_own_filter_and_a_dead_one_stops_no_other(self):
        errors, dead = self.new_server(), self.new_server()
        self.server.start()
        errors.start()
        file = self.configure(
            f'url = "http://{self.server.address}/a"\ntopic = "db*"\nexclude = "db.pool"',
            f'url = "http://{errors.address}/a"\nlevel = "error"',
            f'url = "http://{dead.address}/a"',
        )
        self.site.collect("--config", file)
        self.site.send(b"pool", logger="db.pool")
        self.site.send(b"query", logger="db.query")
        self.site.send(b"broken", level="error")
        self.site.run("flush")
        eventually(lambda: [each["lag_records"] for each in self.site.forwarders()] == [0, 0, 3])
        self.assertEqual((self.server.messages(), errors.messages()), (["query"], ["broken"]))
        self.assertEqual(len(list(self.site.folder.glob("state/logchute/journal/*/forward"))), 1)

    def test_a_reload_leaves_a_hung_backend_and_keeps_the_place(self):
        self.server.start()
        successor = self.new_server()
        successor.start()
        named = 'name = "main"\nurl = "http://%s/a"'
        collector = self.site.collect("--config", self.configure(named % self.server.address))
        self.site.send(b"one")
        self.site.settled()

        self.configure(named % successor.address + '\nauth-file = "absent"')
        collector.send_signal(signal.SIGHUP)
        collector.says("the reload failed")
        self.server.answer = self.server.hang
        self.site.send(b"two")
        eventually(lambda: len(self.server.asked) == 2)

        self.configure(named % successor.address + '\ntimeout = "1h"')
        collector.send_signal(signal.SIGHUP)
        collector.says("reloaded")
        self.assertEqual(self.site.settled()["sent"], 2)
        self.assertEqual(successor.messages(), ["two"])

    def test_run_keeps_its_journal_only_for_what_is_unsent(self):
        def run(message):
            command = (
                "run",
                "--forward",
                self.server.bulk,
                "--",
                self.site.program,
                "send",
                message,
            )
            return self.site.run(*command, cwd=self.site.folder).err.read_text()

        kept = re.search(r"1 record not yet sent.* --journal (\S+)", run("one"))[1]
        self.server.start()
        self.assertEqual(run("two"), "")
        self.assertEqual(list(Path(kept).parent.iterdir()), [Path(kept)])
        self.site.run("collect", "--transient", "--journal", kept, "--forward", self.server.bulk)
        self.assertEqual(self.server.messages(), ["two", "one"])
        self.assertEqual(list(self.site.folder.glob("*.log")), [])
        first, second = (each.documents()[0] for each in self.server.taken)
        self.assertEqual(first["seq"], second["seq"])
        self.assertNotEqual(first["_id"], second["_id"])


if __name__ == "__main__":
    unittest.main()
