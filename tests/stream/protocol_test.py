"""What docs/protocol.md promises to other clients."""

import json
import random
import shutil
import socket
import unittest

import client
from harness import StreamTest, eventually, numbered

NASTY = b'\x1b[2J "quoted" \x00 \xff\xfe \xc2\x9b \\'


class Protocol(StreamTest):
    def test_a_client_in_another_language_reassembles_fragments(self):
        self.site.collect()
        large = random.Random(1).randbytes(400_000).hex().encode()
        stream = client.Subscription(self.site.socket, ordered=1)
        self.site.send(b"before", large, NASTY, logger="orders", level="warn")
        records = stream.take(3)
        self.assertEqual([each.message for each in records], [b"before", large, NASTY])
        self.assertEqual(
            [(each.seq, each.logger, each.level) for each in records],
            [(seq, b"orders", 3) for seq in (1, 2, 3)],
        )
        self.assertEqual(stream.kinds.count(client.FRAGMENT), len(large) // 16384 + 1)

    def test_a_client_resumes_from_the_cursor_in_the_frames(self):
        self.site.collect()
        self.site.send(b"one", b"two")
        first = client.Subscription(self.site.socket, follow=0)
        self.assertEqual(len(list(first)), 2)
        self.assertEqual(first.kinds[-1], client.END)
        self.site.send(b"three")
        second = client.Subscription(self.site.socket, follow=0, cursor=first.cursor())
        self.assertEqual([each.message for each in second], [b"three"])

    @unittest.skipUnless(shutil.which("curl"), "curl is not installed")
    def test_curl_follows_json_lines_that_stay_valid(self):
        self.site.collect("--heartbeat", "10ms")
        self.site.send(b"earlier")
        curl = self.site.spawn(
            ["curl", "-sN", "--unix-socket", self.site.socket, "http://localhost/records?topic=app"]
        )
        curl.lines(at_least=1)
        self.site.send(b"hidden", logger="other")
        self.site.send(NASTY)
        messages = [json.loads(line)["message"] for line in curl.lines(at_least=2)[:2]]
        self.assertEqual(messages, ["earlier", NASTY.decode(errors="replace")])

    def test_json_fragments_split_no_character(self):
        self.site.collect("--fragment-size", "1001")
        large = "é€😀" * 20_000
        self.site.send(large.encode())
        lines = [json.loads(each) for each in client.get(self.site.socket, "/records?follow=0")]
        self.assertEqual("".join(each["message"] for each in lines), large)
        self.assertEqual([each["more"] for each in lines], [True] * (len(lines) - 1) + [False])
        self.assertEqual(lines[1]["offset"], len(lines[0]["message"].encode()))

    def test_a_script_resumes_json_lines_from_a_cursor_line(self):
        def fetch(query):
            response = client.get(self.site.socket, "/records?follow=0&cursors=1" + query)
            lines = [json.loads(each) for each in response]
            return [each["message"] for each in lines if "seq" in each], lines[-1]["cursor"]

        self.site.collect()
        self.site.send(b"one")
        _, cursor = fetch("")
        self.site.send(b"two")
        self.assertEqual(fetch("&cursor=" + cursor)[0], ["two"])

    def test_a_range_gets_just_that_part_of_a_record(self):
        self.site.collect()
        large = b"".join(numbered(100_000))
        self.site.send(large)
        response = client.get(self.site.socket, "/records/1", Range="bytes=70000-70009")
        self.assertEqual((response.status, response.read()), (206, large[70000:70010]))
        self.assertEqual(response.headers["Content-Range"], f"bytes 70000-70009/{len(large)}")
        self.assertEqual(client.get(self.site.socket, "/records/1").read(), large)
        self.assertEqual(
            client.get(self.site.socket, "/records/1", Range="bytes=9999999-").status, 416
        )
        self.assertEqual(client.get(self.site.socket, "/records/2").status, 404)

    def test_an_idle_stream_has_heartbeats_and_a_closed_one_is_forgotten(self):
        self.site.collect("--heartbeat", "10ms")
        stream = client.Subscription(self.site.socket)
        for _ in range(5):
            stream.read_frame()
        self.assertEqual(stream.kinds, [client.HEARTBEAT] * 5)
        stream.response.close()
        eventually(lambda: not self.site.subscribers())

    def test_a_malformed_request_gets_a_4xx_answer_and_disturbs_nobody(self):
        self.site.collect()
        bystander = client.Subscription(self.site.socket)
        for request, status in [
            (b"\x16\x03\x01 not http\r\n\r\n", 400),
            (b"GET /records HTTP/1.1\r\nHost", 400),
            (b"GET /%zz HTTP/1.1\r\n\r\n", 400),
            (b"GET /records?grep=( HTTP/1.1\r\n\r\n", 400),
            (b"GET /records?n=-1 HTTP/1.1\r\n\r\n", 400),
            (b"GET /records?typo=1 HTTP/1.1\r\n\r\n", 400),
            (b"GET /records?grep=" + b"a" * 3000 + b" HTTP/1.1\r\n\r\n", 400),
            (b"GET /../etc HTTP/1.1\r\n\r\n", 404),
            (b"POST /records HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", 405),
            (b"GET /records HTTP/1.1\r\n" + b"X: y\r\n" * 5000 + b"\r\n", 431),
        ]:
            with self.subTest(request[:40]), client.connect(self.site.socket) as connection:
                connection.sendall(request)
                connection.shutdown(socket.SHUT_WR)
                self.assertEqual(int(connection.makefile("rb").read().split()[1]), status)
        self.site.send(b"still here")
        self.assertEqual(bystander.take(1)[0].message, b"still here")


if __name__ == "__main__":
    unittest.main()
