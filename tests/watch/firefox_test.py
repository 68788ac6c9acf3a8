"""The page of `logchute web`, in Firefox."""

import unittest

import page_cases
from browser import Firefox


class FirefoxTest(page_cases.PageCases):
    browser = Firefox


if __name__ == "__main__":
    unittest.main()
