"""The page of `logchute web`, in Chromium."""

import unittest

import page_cases
from browser import Chromium


class ChromiumTest(page_cases.PageCases):
    browser = Chromium


if __name__ == "__main__":
    unittest.main()
