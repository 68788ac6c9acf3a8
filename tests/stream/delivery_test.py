"""Priority, budgets and bursts, through real sockets."""

import os
import signal
import subprocess
import time
import unittest

import client
from harness import StreamTest, eventually, numbered

MB = 1_000_000


class Delivery(StreamTest):
    def published(self):
        """Returns once every outbox has been offered all that was logged."""
        list(client.Subscription(self.site.socket, n=0, follow=0))

    def test_an_error_overtakes_a_large_record_that_still_arrives_whole(self):
        self.site.collect()
        quick, ordered = (client.Subscription(self.site.socket, ordered=each) for each in (0, 1))
        large = b"".join(numbered(400_000))
        self.site.send(large)
        self.site.send(b"failed", level="error")
        self.published()
        self.assertEqual([each.message for each in quick.take(2)], [b"failed", large])
        self.assertEqual([each.message for each in ordered.take(2)], [large, b"failed"])

    def test_a_heartbeat_goes_before_the_rest_of_a_large_record(self):
        self.site.collect("--heartbeat", "10ms")
        stream = client.Subscription(self.site.socket, ordered=1)
        self.site.send(b"x" * 3 * MB)
        while client.FRAGMENT not in stream.kinds:
            stream.read_frame()
        time.sleep(0.05)  # at least a heartbeat
        stream.take(1)
        self.assertIn(client.HEARTBEAT, stream.kinds[stream.kinds.index(client.FRAGMENT):])

    def test_a_cancelled_record_is_named_and_show_fetches_it(self):
        self.site.collect("--stall-time", "10ms")
        stream = client.Subscription(self.site.socket)
        large = b"x" * 5 * MB
        self.site.send(large)
        while client.FRAGMENT not in stream.kinds:
            stream.read_frame()
        self.site.send(*numbered(8000, 1000))
        self.published()
        for record in stream:
            if record.lost:
                break
            if record.seq % 100 == 0:
                self.site.subscribers()  # dawdle, as a slow link would
        self.assertIn(client.CANCEL, stream.kinds)
        self.assertRegex(record.message, b"^lost 1 record: .*logchute show 1 --queue .+")
        self.assertEqual(self.site.run("show", "1").out.read_bytes(), large)

    def test_a_stalled_subscriber_holds_up_nobody_and_learns_what_it_missed(self):
        self.site.collect("--stream-budget", "1MiB", "--engines", "2")
        stalled = [client.Subscription(self.site.socket, topic="app") for _ in range(2)]
        reading = self.site.tail("other", "-o", "message")
        self.site.send(b"early", level="error")
        self.site.send(*numbered(5000, 1000))
        self.site.send(b"seen", logger="other")
        self.assertEqual(reading.lines(at_least=1), ["seen"])
        self.site.run("flush")

        for stream, status in zip(stalled, self.site.subscribers()):
            self.assertLessEqual(sum(status["backlog_bytes"].values()), 2**20)
            messages, lost = [], 0
            while len(messages) + lost < 5001:
                [record] = stream.take(1)
                lost += record.lost
                messages += [] if record.lost else [record.message]
            self.assertGreater(lost, 0)
            self.assertEqual((len(messages) + lost, lost), (5001, status["missed"]))
            self.assertIn(b"early", messages)
            self.assertTrue(messages[-1].startswith(b"4999 "))

    def test_an_ordered_tail_gets_all_of_a_burst_of_large_records(self):
        self.site.collect()
        tail = self.site.tail("--ordered", "-o", "message")
        writers = [
            self.site.start("send", "--count", count, "--size", size)
            for count, size in [("2", "20MB"), ("2", "20MB"), ("2000", "100")]
        ]
        self.assertEqual([each.wait() for each in writers], [0, 0, 0])
        eventually(
            lambda: sum(self.site.subscribers()[0][key] for key in ("sent", "missed")) == 2004
        )
        self.assertEqual(self.site.subscribers()[0]["missed"], 0)
        self.assertEqual(sorted(map(len, tail.lines(at_least=2004))), [100] * 2000 + [20 * MB] * 4)

    def test_many_subscribers_on_several_engines_each_get_everything(self):
        self.site.collect("--engines", "3")
        streams = [client.Subscription(self.site.socket) for _ in range(60)]
        self.site.send(*numbered(300))
        for stream in streams:
            self.assertEqual([each.message for each in stream.take(300)], numbered(300))

    @unittest.skipUnless(os.geteuid() == 0, "only root can make a network")
    def test_heartbeats_find_a_subscriber_that_vanished_without_closing(self):
        if subprocess.run(["unshare", "--net", "ip", "link"], capture_output=True).returncode:
            self.skipTest("there are no network namespaces here")
        holder = self.site.spawn(
            ["unshare", "--net", "sh", "-c", "ip link set lo up; echo; exec sleep 600"]
        )
        holder.lines(at_least=1)
        inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        collect = ["collect", "--file", "-", "--listen", "127.0.0.1:7070", "--heartbeat", "100ms"]
        self.site.spawn([*inside, self.site.program, *collect])
        eventually(lambda: os.path.exists(self.site.socket))
        self.site.spawn([*inside, self.site.program, "tail", "--connect", "127.0.0.1:7070"])
        eventually(self.site.subscribers)
        subprocess.run([*inside, "ip", "link", "set", "lo", "down"], check=True)
        eventually(lambda: not self.site.subscribers())

    def test_a_collector_that_exits_first_hands_over_what_waits(self):
        collector = self.site.collect()
        stream = client.Subscription(self.site.socket)
        self.site.send(*numbered(2000, 1000))
        self.published()
        collector.send_signal(signal.SIGINT)
        self.assertEqual(len(list(stream)), 2000)
        self.assertEqual(collector.wait(), 0)

    def test_a_stalled_subscriber_does_not_keep_the_collector_from_exiting(self):
        collector = self.site.collect()
        stream = client.Subscription(self.site.socket)
        self.site.send(*numbered(2000, 1000))
        collector.send_signal(signal.SIGINT)
        self.assertEqual(collector.wait(timeout=60), 0)
        self.assertNotIn(client.END, stream.kinds)


if __name__ == "__main__":
    unittest.main()
