"""The page of `logchute web`, against real collectors. Each browser's test runs all of these."""

import http.server
import os
import re
import signal
import sys
import threading
from pathlib import Path

from browser import CONTROL, DOWN, ENTER, ESCAPE, LEFT, SHIFT, TAB, UP
from harness import eventually, numbered
from page_fixture import MESSAGES, NEIGHBOURS, PageTest

WALKTHROUGH = Path(__file__).parents[2] / "docs" / "investigating.md"


def number_in(text):
    return int(re.search(r"[\d,]+", text)[0].replace(",", ""))


def numbers(start, stop):
    return [f"{number} " for number in range(start, stop)]


class Searching(PageTest):
    def test_history_then_live_records_with_nothing_else_loaded(self):
        self.site.send(b"before")
        self.open()
        self.site.send(b"after", level="warn", logger="db")
        self.shows("before", "after")
        self.assertEqual(self.page.texts(".warning .level, .warning .topic"), ["warning", "db"])
        self.has("#state", ["healthy"])
        self.has("#legend *", ["2 records", "1 warning", "1 info"])
        self.says("#coverage", "No journal, so this covers only ")
        loaded = self.page.run("return performance.getEntriesByType('resource').map(e => e.name)")
        self.assertEqual([each for each in loaded if not each.startswith(self.origin + "/")], [])

    def test_loggers_level_and_text_filter_the_list(self):
        self.site.send(b"slow (3.5s)", b"slow (345s)", logger="db.query")
        self.site.send(b"empty", logger="db.pool", level="error")
        self.site.send(b"hello", logger="http")
        self.open()
        self.page.type("#topics", "db.*, http -db.pool")
        self.shows("slow (3.5s)", "slow (345s)", "hello")
        self.page.type("#text", "SLOW (3.5")
        self.has("#rows mark", ["slow (3.5"])
        self.shows("slow (3.5s)")
        self.page.type("#text", "")
        self.page.type("#topics", "")
        self.page.click("#level [value=error]")
        self.shows("empty")

    def test_only_a_control_makes_the_text_an_expression(self):
        self.site.send(b"rapid", b"GET /api/x", b"Timeout")
        self.open()
        self.page.type("#text", "/api/")
        self.shows("GET /api/x")
        self.page.type("#text", "/timeout/i")
        self.says("#older", "No record matches. The slashes are searched for too")
        self.page.click("#regex")
        self.says("#older", "start with (?i)")
        self.page.type("#text", "(?i)^timeout|^rap")
        self.shows("rapid", "Timeout")
        self.page.type("#text", "(")
        self.says("#records-notice.failed", "(")

    def test_a_wrong_condition_gets_the_right_form_and_a_wrong_key_the_nearest(self):
        self.send(*({"message": str(code), "status": code, "user": "ada"} for code in (200, 503)))
        self.open()
        self.page.type("#where", "status=>500" + ENTER)
        self.says("#where-notice", "as in 'status>=500'")
        self.assertEqual(self.value("#where"), "status=>500")
        self.page.type("#where", "status>=500" + ENTER)
        self.shows("503")
        self.page.type("#where", "staus=503" + ENTER)
        self.says("#older", 'No record has the key "staus". The nearest keys are status, ')
        self.page.click(".chip", "staus")
        self.shows("503")

    def test_the_histogram_counts_the_journal_and_chooses_a_time(self):
        self.send(*({"time": f"2020-01-01T0{minute // 60}:{minute % 60:02}:00Z",
                     "message": f"{minute} ",
                     "level": "error" if minute == 30 else "info"} for minute in range(61)))
        self.store_in_journal()
        self.open(*self.journal)
        self.has("#legend *", ["61 records", "1 error", "60 info"])
        self.assertEqual(self.page.text("#coverage"), "")
        bars, error = self.page.box("#bars"), self.page.box("#bars .error")
        x, y = error["x"] + error["width"] / 2, bars["y"] + 9
        self.page.drag((x + bars["width"] / 30, y), (x, y))
        self.shows(*numbers(30, 33))
        self.has("#legend *", ["3 records", "1 error", "2 info"])
        self.says(".chip", "2020-01-01 06:00:00 to 06:02:30")

        self.page.call("Back")
        self.says("#legend", "61 records")
        self.page.run("document.getElementById('bars').focus()")
        self.page.press(LEFT, SHIFT + LEFT, SHIFT + LEFT, ENTER)
        self.shows(*numbers(59, 61))

    def test_a_template_or_a_value_leads_to_its_records(self):
        self.site.send(b"took 5 ms {7}", b"took 61 ms {8}", b"took 5 ms {7} again", b"a.b", b"axb")
        self.open()
        self.page.click("#top-tab")
        self.has(".group .count", ["2", "1", "1", "1"])
        self.page.click(".group:first-child")
        self.shows("took 5 ms {7}", "took 61 ms {8}", "took 5 ms {7} again")
        self.page.call("Back")
        self.page.click(".group", "a.b")
        self.shows("a.b")

    def test_a_crash_report_outlives_its_collector(self):
        self.open(*self.journal)
        self.page.click("#crashes-tab")
        self.says("#crashes-notice", "No crash is known")
        dying = "import os; print('last words', flush=True); os.kill(os.getpid(), 9)"
        self.collector.terminate()
        self.collector.wait()
        self.site.run("run", "--capture", "--file", str(self.site.file), *self.journal, "--",
                      sys.executable, "-c", dying, status=128 + signal.SIGKILL)
        self.open(*self.journal)
        self.page.click("#rows .error", "died: SIGKILL")
        self.page.click("#record .report")
        self.says("#reports summary", "died: SIGKILL")
        self.has("#reports .message > .text", ["last words"])

    def test_the_walkthrough(self):
        self.assertEqual(self.site.spawn([os.environ["LOGCHUTE_BUILD"] + "/bin/incident_app"])
                         .wait(), 0)
        self.open(*self.journal, "--level", "info")
        steps = WALKTHROUGH.read_text().partition("## The same incident on the page")[2]

        def sees(selector, text):
            self.assertIn(f"`{text}`", steps)
            self.says(selector, text)

        sees("#legend", "11 error")
        self.page.click("#legend .error")
        self.page.click("#top-tab")
        sees(".group:first-child", "payment timed out order={}")
        self.page.click(".group:first-child")
        self.shows(*(f"payment timed out order={order}" for order in range(31, 41)))
        self.page.click("#rows .record", "order=40")
        self.page.click("#scope [value=thread]")
        sees("#neighbours .record:has(+ .open)", "asked for a connection wait_ms=5040 pool_size=2")
        self.page.click("#neighbours .record", "wait_ms=5040")
        self.says("#record .whole", "wait_ms=5040")
        self.page.click("#in-log")
        self.says("#rows .open", "wait_ms=5040")
        self.page.click("#record .fields dd:nth-of-type(2) .count")
        self.has(".group .name", ["20", "2"])
        self.page.click(".group:last-child")
        sees("#rows .record:first-child", "reloaded pool_size=2")


class Reading(PageTest):
    def test_an_old_record_opens_in_its_context(self):
        self.site.send(*numbered(1000))
        self.site.send(b"needle", level="error")
        self.site.send(*numbered(2000)[1000:])
        self.store_in_journal()
        self.open(*self.journal, view="?text=needle")
        self.page.click("#rows .error")
        self.has(NEIGHBOURS, [*numbers(992, 1000), "needle", *numbers(1000, 1008)])
        self.page.click("#scope [value=process]")
        self.has(NEIGHBOURS, ["needle"])
        self.page.click("#in-log")
        self.shows(*numbers(800, 1000), "needle", *numbers(1000, 1199))
        self.assert_in_sight("#rows .open", within="#log")

    def test_scrolling_reaches_both_ends_and_then_follows(self):
        self.site.send(*numbered(2300))
        self.open()
        self.shows(*numbers(2100, 2300))
        self.scroll_to(0)
        self.shows(*numbers(1900, 2300))
        self.assert_in_sight("#rows .record:nth-child(201)", within="#log")
        eventually(lambda: self.scroll_to(0) or "No older match" in self.page.text("#older"))
        self.shows(*numbers(0, 2000))
        eventually(lambda: self.scroll_to(1e6) or "2299 " in self.page.texts(MESSAGES))
        self.site.send(b"2300 ")
        eventually(lambda: self.scroll_to(1e6) or "2300 " in self.page.texts(MESSAGES))
        self.shows(*numbers(301, 2301))

    def test_a_click_on_a_field_filters_by_its_exact_value(self):
        self.send({"message": "a", "id": 2**63 - 1, "note": " x", "fields": {"thread": "t"}},
                  {"message": "b", "id": 2**63 - 2, "note": "x"})
        self.open()
        for value in (str(2**63 - 1), " x", "t"):
            self.page.click("#rows .record:first-child")
            self.has(NEIGHBOURS, ["a", "b"])
            self.page.click("#record .fields .value", value)
            self.shows("a")
            self.page.click(".chip:not(.folded)")
            self.shows("a", "b")
        self.page.click("#rows .record:first-child")
        self.page.click("#record .fields dd:nth-of-type(1) .exclude")
        self.shows("b")

    def test_pausing_scrolling_up_or_opening_a_record_holds_the_list_and_loses_nothing(self):
        self.site.send(*numbered(100))
        self.open()
        shown = numbers(0, 100)
        self.shows(*shown)
        for hold, release in (
            (lambda: self.page.click("#pause"), "#pause"),
            (lambda: self.scroll_to(0), "#newest"),
            (lambda: self.page.click("#rows .record:last-child"), "#newest"),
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
        with self.page.another_tab():
            eventually(lambda: self.site.send(b"two") or not self.site.subscribers())
        self.site.run("flush")
        self.shows("one", *["two"] * self.site.file.read_text().count("two"))

    def test_after_a_long_absence_the_list_starts_again_at_the_end(self):
        self.open()
        self.page.click("#crashes-tab")
        self.site.send(*numbered(300))
        self.page.run("const now = window.Date.now; window.Date.now = () => now() + 3600e3")
        self.page.click("#records-tab")
        self.shows(*numbers(100, 300))

    def test_colours_line_ends_and_directions_are_readable_and_searchable(self):
        self.open()
        link = "\x1b]8;;https://gcc.gnu.org/\x07-Wall\x1b]8;;\x07"
        coloured = f"\x1b[01m\x1b[Ka.c:3:\x1b[m \x1b[01;31merror:\x1b[m no [{link}]\r\n"
        self.send({"message": coloured},
                  {"message": "one\r\ntwo\r\n"}, {"message": "שלום server עולם"})
        self.shows("a.c:3: error: no [-Wall]", "one", "שלום server עולם")
        self.assertEqual(self.page.texts("#rows .red"), ["error:"])
        first, last = self.page.each("#rows .record:last-child .text", """[0, 12].map(at => {
            const letter = new Range();
            letter.setStart(e.firstChild, at);
            letter.setEnd(e.firstChild, at + 1);
            return letter.getBoundingClientRect().x; })""")[0]
        self.assertGreater(first, last)
        self.page.click("#rows .folded")
        self.has("#record .whole", ["one\ntwo"])
        self.page.type("#text", "a.c:3: error: no [-wall]")
        self.shows("a.c:3: error: no [-Wall]")
        self.visit("?text=" + "%C3%A9,+" * 150)  # a long text must not pass the collector's limits
        self.says("#older", "No record matches")

    def test_days_zones_and_long_logger_names_can_be_told_apart(self):
        names = ["orders.payment.gateway", "orders.payment.refunds", "x." * 30 + "end"]
        times = ["2020-01-01T12:00:00Z", "2020-01-02T12:00:00Z", "2020-01-02T12:00:00-08:00"]
        self.send(*({"message": "m", "logger": name, "time": at} for name, at in zip(names, times)))
        self.open()
        self.has("#zone, #rows .time", ["UTC+05:30", "2020-01-01 17:30:00.000",
                                        "2020-01-02 17:30:00.000", "2020-01-03 01:30:00.000"])
        whole = "e.scrollWidth <= e.clientWidth && e.textContent"
        self.assertEqual(self.page.each("#rows .topic", whole), names)
        self.page.click("#zone")
        self.says("#zone, #rows .time", "UTC2020-01-01 12:00:00.000")

    def pasted(self):
        self.page.run("""window.box = document.body.appendChild(document.createElement("textarea"));
                         box.focus()""")
        self.page.press(CONTROL + "v")
        eventually(lambda: self.value("textarea"))
        return self.page.run("box.remove(); return box.value")

    def test_a_copied_row_is_the_line_of_the_file(self):
        self.open()
        self.send(*({"message": each} for each in ("plain", "a\nb", "c" * 500, "d" * 300_000)))
        self.has("#rows .size", ["2 lines", "500 B", "292.9 KiB"])
        self.site.run("flush")
        lines = self.site.file.read_text().splitlines()

        def copy(first, last):
            start = self.page.box(f"#rows .record:nth-child({first}) .time")
            end = self.page.box(f"#rows .record:nth-child({last}) .message")
            self.page.drag((start["x"] + 30, start["y"] + 9), (end["x"] + 130, end["y"] + 9))
            self.page.press(CONTROL + "c")
            return self.pasted()

        self.assertEqual(copy(1, 3).splitlines(), lines[:4])
        self.assertRegex(copy(4, 4), r"^\[.*d \[.*logchute show 4.*\]$")
        self.assertEqual(copy(1, 1), lines[0])
        self.page.click("#rows .record:last-child")
        self.page.click("#copy")
        self.has("#record-notice", ["Copied."])
        self.assertEqual(self.pasted(), lines[4])

    def test_a_large_record_says_first_that_it_is_cut(self):
        self.site.send(b"y" * (2 << 20))
        self.open()
        self.has("#rows .size", ["2 MiB"])
        self.assertLess(len(self.page.text("#log")), 1000)
        self.page.click("#rows .record")
        command = f"logchute show 1 --queue {self.site.queue}"
        self.says("#record .cut", f"the first 256 KiB of 2 MiB. `{command}` prints it all")
        self.assert_in_sight("#record .cut", within="#record")
        self.assert_in_sight("#record .source", within="#record")

    def test_a_record_that_has_left_history_says_so_when_opened(self):
        self.open("--history", "1MiB")
        self.site.send(b"x" * 100_000)
        self.has("#rows .size", ["97.6 KiB"])
        self.page.click("#pause")
        self.site.send(*numbered(50, 100_000))
        self.page.click("#rows .record")
        self.says("#record-notice", "no longer has this record")

    def test_a_phone_sized_window_is_mostly_records(self):
        self.site.send(*numbered(50, 200), logger="orders.payment.gateway")
        self.page.resize(320, 568)
        self.open()
        self.says("#coverage", "No journal")
        self.assertGreater(self.page.box("#log")["height"], 568 / 2)
        for control in ("#rows .record", "#close", "#more", "#top-tab", "#crashes-tab"):
            self.page.click(control)
            self.assertLessEqual(self.page.run("return document.documentElement.scrollWidth"), 320)

    def test_the_keyboard_reaches_records_and_shows_its_focus(self):
        self.site.send(b"a", b"b")
        self.open()
        self.page.run("document.getElementById('zone').focus()")
        self.page.press(TAB, ENTER)
        self.has("#pause:focus-visible", ["Resume"])
        # The ring has the button's own colour, so it shows only if it lies outside the button.
        self.assertEqual(self.page.each("#pause", "getComputedStyle(e).outlineOffset"), ["2px"])
        self.page.press(TAB, UP, UP, ENTER)
        self.has("#record .whole", ["a"])
        self.page.press(DOWN)
        self.has("#record .whole", ["b"])
        self.page.press(ESCAPE, "/", "a")
        self.shows("a")


class Floods(PageTest):
    def rows(self):
        return self.page.each("#rows > *", "[e.className, e.lastChild.textContent]")

    def test_every_record_is_shown_or_counted_in_its_place(self):
        self.open("--stream-budget", "1MiB")
        self.site.run("send", "--count", "50000")
        self.site.send(b"50001")
        self.says("#rows .record:last-child", "50001")
        rows = self.rows()
        self.assertLessEqual(len(rows), 2000)
        expected = None
        for kind, text in rows:
            if text.startswith(("skipped ", "lost ")):
                expected = expected and expected + number_in(text)
            else:
                self.assertEqual(number_in(text), expected or number_in(text), kind)
                expected = number_in(text) + 1

    def send_while_paused(self, records):
        self.page.click("#pause")
        self.send(*records)
        self.says("#newest", f"{len(records):,} new")
        self.page.click("#pause")

    def test_errors_are_never_skipped_and_a_click_loads_what_was(self):
        self.open()
        levels = {0: "critical", 11: "error"}
        self.send_while_paused([{"message": f"{i} ", "level": levels.get(i, "info")}
                                for i in range(3500)])
        self.has("#rows .gap", ["skipped 10 records", "skipped 2,488 records"])
        self.shows("0 ", "11 ", *numbers(2500, 3500))
        self.page.click("#rows .gap button", "skipped 10 ")
        self.shows(*numbers(0, 12), *numbers(2500, 3500))

    def test_more_errors_than_can_be_drawn_are_reached_by_scrolling(self):
        self.site.send(b"old")
        self.open()
        self.send_while_paused([{"message": f"{i} ", "level": "error"} for i in range(2500)])
        self.shows(*numbers(500, 2500))
        self.scroll_to(0)
        self.shows(*numbers(300, 2300))

    def test_skipping_hides_no_loss(self):
        self.site.environment["LOGCHUTE_QUEUE_SIZE"] = "4MiB"
        self.open()
        self.page.click("#pause")
        self.collector.send_signal(signal.SIGSTOP)
        self.site.run("send", "--when-full", "drop", "--count", "6", "--size", "1500KiB", status=1)
        self.collector.send_signal(signal.SIGCONT)
        self.site.run("flush")
        self.site.send(*numbered(3000))
        self.says("#newest", "3,00")
        self.page.click("#pause")
        self.says("#rows .warning", "lost 4 records")
        self.has("#lost", ["4"])


class OtherSite(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


class AddressAndAccess(PageTest):
    def test_the_view_is_in_the_address_and_the_token_is_not(self):
        self.site.send(b"x info")
        self.site.send(b"x one", b"x two", b"other", level="error")
        self.open()
        self.page.click("#level [value=error]")
        self.page.type("#text", "x")
        self.shows("x one", "x two")
        self.page.click("#rows .record", "one")
        self.has("#record .whole", ["x one"])
        address = self.page.run("return location.href")

        def is_restored():
            self.shows("x one", "x two")
            self.has("#record .whole", ["x one"])
            self.assertEqual([self.value("#level"), self.value("#text")], ["error", "x"])

        self.page.call("Refresh")
        is_restored()
        with self.page.another_tab():
            self.page.visit(address)
            is_restored()

        for level, rows in (("error", 2), ("error", 3), ("", 4)):
            self.assertNotIn(self.token, self.page.run("return location.href + document.cookie"))
            self.page.call("Back")
            self.becomes(lambda: (self.value("#level"), len(self.page.texts(MESSAGES))),
                         (level, rows))
        self.assertEqual(self.page.run("return location.href"), self.origin + "/")

    def test_a_wrong_address_is_explained(self):
        self.site.collect()
        for view, why in (("?level=loud", "loud"), ("?where=x", "KEY OP VALUE"),
                          ("?since=soon", "soon"), ("?record=7", "does not name a record")):
            self.visit(view)
            self.says("#records-notice.failed", why)

    def test_without_the_token_the_page_is_locked_and_keeps_its_view(self):
        self.site.send(b"secret")
        self.open(view="?text=secret")
        self.page.run("localStorage.clear()")
        self.page.call("Refresh")
        self.has("#state", ["locked"])
        self.shows()
        self.visit("?text=secret")
        self.shows("secret")
        self.page.visit(self.origin + "/#token=wrong")
        self.has("#state", ["locked"])
        self.page.visit(self.origin + "/?text=secret")
        self.shows("secret")

    def test_another_site_cannot_read_even_with_the_token(self):
        self.open()
        other = http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite)
        threading.Thread(target=other.serve_forever, args=(0.01,)).start()
        self.addCleanup(other.server_close)
        self.addCleanup(other.shutdown)
        attempt = (
            "return fetch(arguments[0] + '/search', {headers: {Authorization: arguments[1]}})"
            ".then(answer => answer.status, () => 'blocked')"
        )
        self.assertEqual(self.page.run(attempt, self.origin, "Bearer " + self.token), 200)
        self.assertEqual(self.page.run(attempt, self.origin, "Bearer wrong"), 401)
        self.page.visit(f"http://127.0.0.1:{other.server_port}/")
        self.assertEqual(self.page.run(attempt, self.origin, "Bearer " + self.token), "blocked")
        self.page.console()

    def test_logged_text_is_never_markup(self):
        markup = "<img src=x onerror=document.title=1></script><i>"
        self.open()
        self.site.send(b'{"cursor":"1"} "lost":5', b"\x1b[2J\0\xff\xe2\x80\xae\rx", logger=markup)
        self.send({"message": markup, markup: markup})
        self.shows('{"cursor":"1"} "lost":5', "\\x1b[2J\\x00\ufffd\\u202e\\x0dx", markup)
        self.assertEqual(self.page.texts("#rows .topic")[0], markup)
        self.page.click("#top-tab")
        self.says("#groups", "<img")
        self.page.click("#records-tab")
        self.page.click("#rows .record:last-child")
        self.has("#record .whole, #record .fields .value", [markup, markup])
        self.assertEqual(self.page.texts("img, i"), [])
        self.assertEqual(self.page.console(), [])
        with self.assertRaisesRegex(AssertionError, "TrustedHTML|blocked by CSP"):
            self.page.run("document.body.innerHTML = arguments[0]", markup)
        self.page.console()

    def test_a_slow_search_says_so_and_a_dead_collector_looks_dead(self):
        self.site.send(b"one", b"two")
        self.open()
        self.has("#rate dd", ["0"])
        self.collector.send_signal(signal.SIGSTOP)
        self.page.type("#text", "one")
        self.has("#records-notice", ["Searching…"])
        self.assertEqual(self.page.texts(".outdated " + MESSAGES), ["one", "two"])
        self.collector.send_signal(signal.SIGCONT)
        self.shows("one")

        self.collector.kill()
        self.says("#problems", "The collector does not answer. All figures are from ")
        self.assertEqual(self.page.text("#rate dd"), "–")
        filters = self.page.each("#figures, #bars, #legend", "getComputedStyle(e).filter")
        self.assertEqual(filters, ["grayscale(1)"] * 3)
        self.page.type("#text", "two")
        self.says("#records-notice", "does not answer. What is shown here is from before")
        self.shows("one")
        self.assertNotIn("No record matches", self.page.text("#log"))


class PageCases(Searching, Reading, Floods, AddressAndAccess):
    """One class, so that the browser starts only once."""
