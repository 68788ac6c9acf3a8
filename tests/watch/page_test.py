"""The page of `logchute web`, in Chromium, against real collectors."""

import http.server
import os
import re
import signal
import threading
import unittest

from browser import Browser
from harness import Site, StreamTest, eventually, numbered


def number_in(text):
    return int(re.search(r"[\d,]+", text)[0].replace(",", ""))


class OtherSite(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


class PageTest(StreamTest):
    @classmethod
    def setUpClass(cls):
        home = Site(os.environ["LOGCHUTE"])
        cls.addClassCleanup(home.close)
        cls.page = Browser(home)
        cls.addClassCleanup(cls.page.quit)

    def open(self, *arguments, **options):
        self.collector = self.site.collect(*arguments, **options)
        (self.address,) = self.site.run("web").lines()
        self.origin = self.address.partition("/#")[0]
        self.page.visit("about:blank")
        self.page.console()
        self.page.visit(self.address)
        eventually(self.site.subscribers)

    def shows(self, *messages):
        self.has(".message", list(messages))

    def has(self, selector, texts):
        try:
            eventually(lambda: self.page.texts(selector) == texts, 30)
        except TimeoutError:
            self.assertEqual(self.page.texts(selector), texts)

    def says(self, selector, text):
        eventually(lambda: text in self.page.text(selector))

    def test_history_then_live_records_with_nothing_else_loaded(self):
        self.site.send(b"before")
        self.open()
        self.site.send(b"after", level="warn", logger="db")
        self.shows("before", "after")
        self.assertEqual(self.page.texts(".warning .level, .warning .topic"), ["warning", "db"])
        self.has("#state", ["healthy"])
        self.says("#load span", "of ")
        self.says("#rate span", "records/s")
        loaded = self.page.run("return performance.getEntriesByType('resource').map(e => e.name)")
        self.assertEqual([each for each in loaded if not each.startswith(self.origin + "/")], [])
        self.assertEqual(self.page.console(), [])

    def test_filters(self):
        self.site.send(b"slow (3.5s)", b"slow (345s)", logger="db.query")
        self.site.send(b"empty", logger="db.pool", level="error")
        self.site.send(b"hello", logger="http")
        self.open()
        self.page.type("#topics", "db.*")
        self.shows("slow (3.5s)", "slow (345s)", "empty")
        self.page.type("#topics", "db.*, http -db.pool")
        self.shows("slow (3.5s)", "slow (345s)", "hello")
        self.page.type("#text", "SLOW (3.5")
        self.shows("slow (3.5s)")
        self.page.type("#text", "/(/")
        self.says("#refusal", "(")
        self.page.type("#text", r"/\d{3}|^e/")
        self.shows("slow (345s)")
        self.assertEqual(self.page.text("#refusal"), "")
        self.page.type("#topics", "")
        self.page.click("#level [value=error]")
        self.shows("empty")

    def test_pausing_or_scrolling_up_holds_records_back_and_loses_none(self):
        old = numbered(100)
        self.site.send(*old)
        self.open()
        shown = [each.decode() for each in old]
        self.shows(*shown)
        for hold, release in (
            (lambda: self.page.click("#pause"), "#pause"),
            (lambda: self.page.run("document.getElementById('log').scrollTop = 0"), "#newest"),
        ):
            hold()
            self.site.send(b"a", b"b")
            self.says("#newest", "2 new records")
            self.shows(*shown)
            self.page.click(release)
            shown += ["a", "b"]
            self.shows(*shown)

    def test_a_hidden_tab_leaves_and_later_goes_on_where_it_was(self):
        self.site.send(b"one")
        self.open()
        self.shows("one")
        self.page.call("/window/minimize", {})
        eventually(lambda: self.site.send(b"two") or not self.site.subscribers())
        self.page.call("/window/rect", {"width": 1100, "height": 800})
        self.site.run("flush")
        self.shows("one", *["two"] * self.site.file.read_text().count("two"))

    def test_logged_text_is_never_markup(self):
        markup = "<img src=x onerror=document.title=1></script><b>"
        self.open()
        self.site.send(markup.encode(), b"\x1b[31m\0\xff\xe2\x80\xae", logger=markup)
        self.site.send(b'{"cursor":"1"} "lost":5', markup.encode() * 20)
        eventually(lambda: self.page.texts("summary"))
        self.page.click("summary")
        self.has(".whole", [markup * 20])
        self.assertEqual(
            self.page.texts("span.message"),
            [markup, "\\x1b[31m\\x00\ufffd\\u202e", '{"cursor":"1"} "lost":5'],
        )
        self.assertEqual(self.page.texts(".topic")[0], markup)
        self.assertEqual(self.page.texts("#log img, #log b"), [])
        self.assertEqual(self.page.console(), [])
        with self.assertRaisesRegex(AssertionError, "TrustedHTML"):
            self.page.run("document.body.innerHTML = arguments[0]", markup)

    def test_large_records_are_folded_until_opened(self):
        self.open("--history", "2MiB")
        large, huge = b"x" * 100_000 + b"END", b"y" * (1 << 20)
        self.site.run("send", "first\nsecond")
        self.site.send(large, huge, b"small")
        self.has(".size", ["2 lines", "97.6 KiB", "1 MiB"])
        self.assertLess(len(self.page.text("#log")), 2000)

        self.page.click(".record:nth-child(2) summary")
        self.has(".whole", ["", large.decode(), ""])
        self.page.click(".record:nth-child(1) summary")
        self.has(".record:nth-child(1) .whole", ["first\nsecond"])
        self.page.click(".record:nth-child(3) summary")
        command = f"logchute show 3 --queue {self.site.queue}"
        self.says(".record:nth-child(3) .whole", f"y\n[the first 256 KiB; `{command}`")
        box = "document.querySelector('.record:nth-child(3) .whole').getBoundingClientRect()"
        self.assertLess(self.page.run(f"return {box}.bottom - innerHeight"), 0)

    def test_a_record_that_has_left_history_says_so_when_opened(self):
        self.open("--history", "1MiB")
        self.site.send(b"x" * 100_000)
        self.has(".size", ["97.6 KiB"])
        self.page.click("#pause")
        self.site.send(*numbered(50, 100_000))
        self.page.click("summary")
        self.says(".whole", "record 1 is not in history")

    def test_in_a_flood_every_record_is_shown_or_counted_in_its_place(self):
        self.open("--stream-budget", "1MiB")
        self.site.run("send", "--count", "300000")
        self.site.send(b"300001")
        self.says(".record:last-child", "300001")
        rows = self.page.run(
            "return [...document.getElementById('log').children]"
            ".map(row => [row.className, row.lastChild.textContent])"
        )
        self.assertLessEqual(len(rows), 2000)
        expected = None
        for kind, text in rows:
            if text.startswith(("skipped ", "lost ")):
                expected = expected and expected + number_in(text)
            else:
                self.assertEqual(number_in(text), expected or number_in(text), kind)
                expected = number_in(text) + 1
        self.assertGreater(number_in(self.page.text("#skipped")), 0)

    def test_skipping_hides_no_loss(self):
        self.site.environment["LOGCHUTE_QUEUE_SIZE"] = "4MiB"
        self.open()
        self.page.click("#pause")
        self.collector.send_signal(signal.SIGSTOP)
        self.site.run("send", "--when-full", "drop", "--count", "6", "--size", "1500KiB", status=1)
        self.collector.send_signal(signal.SIGCONT)
        self.site.run("flush")
        self.site.send(*numbered(5000))
        self.says("#newest", "5,00")
        self.page.click("#pause")
        self.says(".gap", "lost 4 records here")
        self.has("#lost", ["4"])

    def test_the_token_leaves_the_address_bar_and_survives_a_reload(self):
        self.site.send(b"secret")
        self.open()
        self.assertEqual(self.page.run("return [location.href, document.cookie]"),
                         [self.origin + "/", ""])
        self.page.call("/refresh", {})
        self.shows("secret")

        self.page.run("sessionStorage.clear()")
        self.page.call("/refresh", {})
        self.has("#state", ["locked"])
        self.shows()
        self.page.visit(self.address)
        self.shows("secret")

    def test_another_site_cannot_read_even_with_the_token(self):
        self.open()
        other = http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite)
        threading.Thread(target=other.serve_forever, args=(0.01,)).start()
        self.addCleanup(other.server_close)
        self.addCleanup(other.shutdown)
        attempt = (
            "return fetch(arguments[0] + '/status', {headers: {Authorization: arguments[1]}})"
            ".then(answer => answer.status, () => 'blocked')"
        )
        bearer = "Bearer " + self.address.partition("=")[2]
        self.assertEqual(self.page.run(attempt, self.origin, bearer), 200)
        self.page.visit(f"http://127.0.0.1:{other.server_port}/")
        self.assertEqual(self.page.run(attempt, self.origin, bearer), "blocked")

    def test_it_says_when_the_collector_has_gone(self):
        self.open()
        self.collector.kill()
        self.says("#problems", "The collector does not answer")


if __name__ == "__main__":
    unittest.main()
