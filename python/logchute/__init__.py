"""Sends the records of Python's `logging` to a logchute queue, where they survive a crash.

    logging.getLogger().addHandler(logchute.Handler())
"""

from ._handler import Handler
from ._library import Error

__all__ = ["Error", "Handler"]
