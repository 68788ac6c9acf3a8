"""The C interface, <logchute/logchute.h>, through ctypes."""

from __future__ import annotations

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Callable

WHEN_FULL = ("wait", "block", "drop")
FIELD_STRING, FIELD_INT, FIELD_UINT, FIELD_DOUBLE, FIELD_BOOL = range(5)
NO_OVERRIDE = -1


class Error(OSError):
    """The queue cannot be used. The message says why, and what to do about it."""


class Options(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("pattern", c_char_p),
        ("start_collector", POINTER(c_char_p)),
        ("group", c_char_p),
        ("on_notice", c_void_p),
        ("notice_context", c_void_p),
        ("limit", c_uint64),
        ("when_full", c_int),
        ("max_wait_ms", c_int),
    ]


class Value(ctypes.Union):
    _fields_ = [
        ("string", c_char_p),
        ("integer", c_int64),  # also for FIELD_UINT, since ctypes keeps a number's low bits
        ("floating", c_double),
    ]


class Field(ctypes.Structure):
    _anonymous_ = ["value"]
    _fields_ = [("name", c_char_p), ("type", c_int), ("value", Value), ("size", c_size_t)]


class Call(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("level", c_int),
        ("line", c_int),
        ("file", c_char_p),
        ("function", c_char_p),
        ("fields", POINTER(Field)),
        ("field_count", c_size_t),
        ("message_template", c_char_p),
        ("time_ns", c_int64),
        ("thread", c_uint64),
    ]


def _load() -> ctypes.CDLL:
    for path in Path(__file__).parent.glob("*logchute_c.*"):
        return ctypes.CDLL(str(path))
    raise ImportError("this copy of logchute lacks its C library; run `pip install ./python`")


_library = _load()


def _function(name: str, result: Any, *arguments: Any) -> Any:
    """Returns the C function logchute_<name>, with the given result and argument types.

    ctypes releases the GIL during a call, so other threads run while it waits for a full queue.
    """
    function = getattr(_library, "logchute_" + name)
    function.restype, function.argtypes = result, arguments
    return function


_last_error = _function("last_error", c_char_p)
_open = _function("open", c_void_p, c_char_p, POINTER(Options))
_close = _function("close", None, c_void_p)
_get_logger = _function("get_logger", c_void_p, c_void_p, c_char_p)
flush = _function("flush", c_int, c_void_p, c_int)
refused = _function("refused", c_uint64, c_void_p)
listen_for_levels = _function("listen_for_levels", c_int, c_void_p)
level_override = _function("level_override", c_int, c_void_p)
write = _function("write", c_int, c_void_p, c_void_p, c_char_p, c_size_t)


def last_error() -> Error:
    return Error(_last_error().decode(errors="replace"))


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # a str may hold half of a surrogate pair


def c_string(text: object) -> bytes:
    """Encodes a name for C. Zero bytes are escaped, since C would end the name at the first."""
    return encoded(str(text)).replace(b"\0", b"\\x00")


class Sink:
    """An open logchute_sink. It closes only when no reference is left, so never during a call."""

    pointer = 0

    def __init__(self, queue: bytes, options: Options) -> None:
        self.pointer = _open(queue, options)
        if not self.pointer:
            raise last_error()
        self._loggers: dict[str, int] = {}

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # Do not close the sink while the interpreter shuts down, since a daemon thread may still be
        # in a log call. The C library records a clean exit even if the sink stays open.
        if not is_finalizing():
            _close(self.pointer)

    def logger(self, name: str) -> int:
        """The result is valid only while the caller keeps this object."""
        found = self._loggers.get(name)
        if not found:
            found = self._loggers[name] = int(_get_logger(self.pointer, c_string(name)) or 0)
        return found
