"""/search, /counts and /coverage, from history and from a journal."""

import json
import random
import signal
import unittest
from urllib.parse import urlencode

import client
from harness import TOKEN, StreamTest, eventually, numbered

SLOW = {"grep": "a[ab]{60}[^ab]{3}"}  # too many states for RE2's cache


def place_of(record):
    return f"{record['queue']}-{record['seq']}"


class QueriesTest(StreamTest):
    def setUp(self):
        super().setUp()
        self.journal = ("--journal", str(self.site.folder / "journal"))

    def get(self, path, **parameters):
        return client.get(self.site.socket, f"{path}?{urlencode(parameters, doseq=True)}")

    def ask(self, path, **parameters):
        answer = self.get(path, **parameters)
        self.assertEqual(answer.status, 200)
        return json.load(answer)

    def send(self, *records):
        lines = "\n".join(map(json.dumps, records))
        self.site.run("send", "--input", "json", given=lines.encode())

    def stop(self, collector):
        self.site.run("flush")
        collector.terminate()
        collector.wait()

    def each_source(self):
        """Yields once while history has the records, and once when only the journal has them."""
        collector = self.site.collect(*self.journal)
        yield
        self.stop(collector)
        self.site.collect(*self.journal)
        yield

    def all_pages(self, **filters):
        """Pages back to the oldest match, and checks that paging forwards gives the same."""
        page = self.ask("/search", n=70, **filters)
        backwards = page["records"]
        while page["more"]:
            page = self.ask("/search", n=70, before=place_of(backwards[0]), **filters)
            self.assertLessEqual(len(page["records"]), 70)
            backwards = page["records"] + backwards
        forwards, page = backwards[:1], {"more": True}
        while page["more"]:
            following = place_of({**forwards[-1], "seq": forwards[-1]["seq"] + 1})
            page = self.ask("/search", n=70, **{"from": following}, **filters)
            forwards += page["records"]
        self.assertEqual(forwards, backwards)
        return [each["message"] for each in backwards]

    def test_pages_miss_and_repeat_nothing_even_if_all_times_are_equal(self):
        self.send(*({"time": "2020-01-01T00:00:00Z", "message": str(i), "third": i % 3}
                    for i in range(600)))
        for _ in self.each_source():
            self.assertEqual(self.all_pages(), [str(i) for i in range(600)])
            self.assertEqual(self.all_pages(where="third=1"), [str(i) for i in range(1, 600, 3)])

    def test_pages_go_through_the_earlier_queues_of_a_journal(self):
        sent = []
        for queue in "abc":
            messages = [f"{queue}{i}" for i in range(100)]
            self.site.send(*map(str.encode, messages))
            self.stop(self.site.collect(*self.journal))
            self.site.run("remove")
            sent += messages
        self.site.collect(*self.journal)
        self.assertEqual(self.all_pages(), sent)
        rare = self.all_pages(grep="a7$|c")
        self.assertEqual(rare, ["a7", *sent[200:]])
        (between,) = self.ask("/search", grep="b50")["records"]
        earlier = self.ask("/search", grep="a7$|c", before=place_of(between))["records"]
        self.assertEqual([each["message"] for each in earlier], ["a7"])

    def test_a_subscription_continues_from_the_cursor_of_a_search(self):
        self.site.send(b"old")
        for _ in self.each_source():
            found = self.ask("/search")
            self.site.send(b"new")
            lines = self.get("/records", cursor=found["cursor"], follow=0, details=1)
            (new,) = map(json.loads, lines)
            self.site.run("flush")
            self.assertEqual(new["text"], self.site.file.read_text().splitlines(True)[-1])
            self.assertEqual(new["queue"], found["records"][0]["queue"])

    def test_a_long_message_is_cut_between_characters_and_says_so(self):
        self.site.send("é".encode() * 100)
        self.site.collect()
        (cut,) = self.ask("/search", cut=11)["records"]
        self.assertEqual((set(cut["message"]), cut["size"]), ({"é"}, 200))
        self.assertLess(len(cut["message"]), 7)
        self.assertEqual(cut["command"], f"logchute show 1 --queue {self.site.queue}")
        self.assertNotIn("size", self.ask("/search")["records"][0])

    def test_records_that_have_left_history_are_counted(self):
        self.site.collect("--history", "1MiB")
        self.site.send(*numbered(3000, 1000))
        queue = self.ask("/search")["records"][0]["queue"]
        notice, oldest = self.ask("/search", n=1, **{"from": f"{queue}-1"})["records"]
        self.assertEqual(notice["lost"], oldest["seq"] - 1)

    def test_counts_equal_those_of_the_command(self):
        self.send(*({"time": f"2020-01-01T00:{i % 50:02}:00Z", "message": f"took {i} ms",
                     "level": "error" if i % 7 else "info", "shard": i % 3} for i in range(300)))
        for _ in self.each_source():
            asked = self.ask("/counts", by=["level", "shard"], every="10m", where="shard>0")
            printed = self.site.run("count", "-o", "json", "--by", "level", "--by", "shard",
                                    "--every", "10m", "--where", "shard>0").lines()
            self.assertEqual(
                [[*row["values"].values(), row["count"]] for row in asked["rows"]],
                [list(json.loads(line).values())[1:] for line in printed])
            self.assertEqual((asked["records"], asked["rows"][0]["start_ns"]), (200, 15778368e11))
            top = self.ask("/counts", by=["template", "level", "absent"], top=1)
            self.assertEqual((top["groups"], [row["values"] for row in top["rows"]]),
                             (2, [{"template": "took {} ms", "level": "error"}]))
            covered = self.ask("/coverage", since="2020-01-01T00:00:01Z")
            self.assertEqual(
                [covered[key] // 10**9 - 1577836800 for key in
                 ("earliest_ns", "since_ns", "latest_ns")], [0, 1, 49 * 60])

    def test_a_count_includes_the_history_from_before_the_journal_was_added(self):
        config = self.site.folder / "logchute.toml"
        config.write_text("version = 1")
        collector = self.site.collect("--config", str(config))
        self.site.send(*numbered(100, 10))
        self.site.run("flush")
        config.write_text(f'journal = "{self.journal[1]}"')
        collector.send_signal(signal.SIGHUP)
        eventually(lambda: self.ask("/coverage")["journal"])
        self.site.send(*numbered(5, 10))
        self.site.run("flush")
        self.assertEqual(self.ask("/counts")["records"], 105)

    def test_a_count_says_so_if_the_journal_has_dropped_old_records(self):
        self.site.collect(*self.journal, "--journal-size", "2MiB")
        self.assertNotIn("note", self.ask("/counts"))
        noise = random.Random(1)
        self.site.send(*(noise.randbytes(500).hex().encode() for _ in range(8000)))
        self.site.run("flush")
        self.assertIn("reaches back only to record", self.ask("/counts").get("note", ""))

    def test_a_wrong_parameter_is_refused_with_its_cure(self):
        self.site.collect()
        for path, parameters, cure in (
            ("/search", {"where": "status"}, "KEY OP VALUE"),
            ("/search", {"grep": "("}, "("),
            ("/search", {"n": 1001}, "1 to 1000"),
            ("/search", {"n": [1, 2]}, "one value"),
            ("/search", {"before": "7"}, "queue and seq"),
            ("/search", {"before": "1-1", "from": "1-1"}, "one of them"),
            ("/counts", {"follow": 1}, "by, every"),
            ("/counts", {"every": "1ns"}, "1ms to"),
            ("/counts", {"by": ""}, "give a key"),
            ("/counts", {"utc_offset": "x"}, "give seconds"),
            ("/crashes", {"format": "text"}, "format=json"),
        ):
            with self.subTest(path=path, parameters=parameters):
                answer = self.get(path, **parameters)
                self.assertEqual(answer.status, 400)
                self.assertIn(cure, answer.read().decode())

    def test_every_query_needs_the_token_over_tcp(self):
        address = self.site.listen()
        for path in ("/search", "/counts", "/coverage", "/crashes?format=json"):
            self.assertEqual(client.get(address, path).status, 401)
            self.assertEqual(client.get(address, path, Authorization=f"Bearer {TOKEN}").status, 200)

    def test_slow_queries_are_limited_delay_no_file_and_stop_when_their_clients_leave(self):
        bits = "".join(f"{pow(3, i, 2**61 - 1):b}" for i in range(1000))
        line = bits.translate(str.maketrans("01", "ab")).encode()
        collector = self.site.collect()
        self.site.send(*[line] * 200)

        def running():
            return json.load(client.get(self.site.socket, "/status"))["queries"]

        waiting = [self.get("/counts", **SLOW) for _ in range(12)]
        self.assertEqual({each.status for each in waiting}, {200})
        self.assertEqual(self.get("/search").status, 503)
        self.site.send(b"meanwhile")
        self.site.run("flush")
        self.assertTrue(self.site.file.read_text().endswith("meanwhile\n"))
        self.assertEqual(running(), 12)
        for each in waiting[1:]:
            each.close()
        eventually(lambda: running() == 1)  # had the others gone on, all would end together

        self.assertEqual(self.ask("/search", n=1)["records"][0]["message"], "meanwhile")
        waiting.append(self.get("/search", **SLOW))
        collector.terminate()
        self.assertEqual(json.load(waiting[-1]), {"error": "the collector is stopping"})


if __name__ == "__main__":
    unittest.main()
