"""One browser for a class of tests, and a new collector for each test."""

import json
import os

from harness import Site, StreamTest, eventually

MESSAGES = "#rows .message > .text"
NEIGHBOURS = "#neighbours .message > .text"


class PageTest(StreamTest):
    browser: type

    @classmethod
    def setUpClass(cls):
        home = Site(os.environ["LOGCHUTE"])
        home.environment["TZ"] = "Asia/Kolkata"  # the browser's zone is +05:30 all year
        cls.addClassCleanup(home.close)
        cls.page = cls.browser(home)
        cls.addClassCleanup(cls.page.quit)

    def setUp(self):
        super().setUp()
        self.journal = ("--journal", str(self.site.folder / "journal"))
        self.page.visit("about:blank")
        self.page.resize(1200, 700)
        self.page.console()

    def tearDown(self):
        self.assertEqual(self.page.console(), [])

    def send(self, *records):
        lines = "\n".join(map(json.dumps, records))
        self.site.run("send", "--input", "json", given=lines.encode())

    def store_in_journal(self):
        """Leaves what was sent in the journal, and in no collector's history."""
        self.site.run("collect", "--transient", "--file", str(self.site.file), *self.journal)

    def open(self, *arguments, view=""):
        """Starts a collector, and returns when its page follows the new records."""
        self.collector = self.site.collect(*arguments)
        self.visit(view)
        eventually(self.site.subscribers)

    def visit(self, view=""):
        (self.address,) = self.site.run("web").lines()
        self.origin, _, self.token = self.address.partition("/#token=")
        self.page.visit(f"{self.origin}/{view}#token={self.token}")

    def becomes(self, get, expected):
        try:
            eventually(lambda: get() == expected, 30)
        except TimeoutError:
            self.assertEqual(get(), expected)

    def has(self, selector, texts):
        self.becomes(lambda: self.page.texts(selector), texts)

    def shows(self, *messages):
        self.has(MESSAGES, list(messages))

    def says(self, selector, text):
        try:
            eventually(lambda: text in self.page.text(selector), 30)
        except TimeoutError:
            self.assertIn(text, self.page.text(selector)[-3000:])

    def value(self, selector):
        return self.page.each(selector, "e.value")[0]

    def scroll_to(self, top):
        self.page.run("document.getElementById('log').scrollTop = arguments[0]", top)

    def assert_in_sight(self, selector, within):
        inner, outer = self.page.box(selector), self.page.box(within)
        self.assertGreaterEqual(inner["top"], outer["top"] - 1)
        self.assertLessEqual(inner["bottom"], outer["bottom"] + 1)
