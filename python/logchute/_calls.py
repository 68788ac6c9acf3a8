"""Turns a LogRecord into the logchute_call that describes it."""

from __future__ import annotations

import ctypes
import functools
import logging
import numbers
import threading
from typing import Any

from . import _library
from ._library import Call, Field, c_string, encoded

# Python's level for each of logchute's, from trace to off.
LEVELS = (1, logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL, 1 << 30)

_OWN_ATTRIBUTES = frozenset(vars(logging.LogRecord("", 0, "", 0, "", (), None)))
_NOT_FIELDS = _OWN_ATTRIBUTES | {"message", "asctime"}  # a formatter adds these two


def call_for(record: logging.LogRecord) -> Call:
    template = record.msg if record.args and isinstance(record.msg, str) else ""
    site = _call_site(record.levelno, record.pathname, record.lineno, record.funcName, template)
    call = Call.from_buffer_copy(site)
    call.site = site  # the copy points to the site's strings
    call.time_ns = int(record.created * 1e9)
    if record.thread != threading.get_ident():  # as behind a QueueListener
        call.thread = record.thread or 0

    attributes = record.__dict__
    if len(attributes) > len(_OWN_ATTRIBUTES) or record.levelno not in LEVELS:
        extra = [each for each in attributes.items() if each[0] not in _NOT_FIELDS]
        if record.levelno not in LEVELS:
            extra.append(("levelname", record.levelname))
        call.fields = _fields_of(extra)
        call.field_count = len(extra)
    return call


@functools.lru_cache(maxsize=4096)
def _call_site(level: int, file: str, line: int, function: str | None, template: str) -> Call:
    """What is the same in each call from one place in the program."""
    return Call(
        struct_size=ctypes.sizeof(Call),
        level=sum(level >= each for each in LEVELS[1:-1]),
        line=line or 0,
        file=c_string(file),
        function=c_string(function or ""),
        message_template=c_string(template),
    )


_field_name = functools.lru_cache(maxsize=4096, typed=True)(c_string)


def _fields_of(extra: list[tuple[str, Any]]) -> ctypes.Array[Field]:
    fields = (Field * len(extra))()
    for field, (name, value) in zip(fields, extra):
        field.name = _field_name(name)
        if type(value) not in (str, int, float, bool):
            value = _simplified(value)
        kind = type(value)
        if kind is int and -(1 << 63) <= value < 1 << 63:
            field.type, field.integer = _library.FIELD_INT, value
        elif kind is int and 0 <= value < 1 << 64:
            field.type, field.unsigned_integer = _library.FIELD_UINT, value
        elif kind is float:
            field.type, field.floating = _library.FIELD_DOUBLE, value
        elif kind is bool:
            field.type, field.integer = _library.FIELD_BOOL, value
        else:
            field.string = text = encoded(value if kind is str else text_of(value))
            field.size = len(text)
    return fields


def _simplified(value: object) -> object:
    """Turns other kinds of number, such as NumPy's and an IntEnum, into Python's own."""
    try:
        if isinstance(value, numbers.Integral):
            return int(value)
        return float(value) if isinstance(value, numbers.Real) else value
    except Exception:
        return value


def text_of(value: object) -> str:
    """Like str(), but a value that cannot be printed does not cost the record."""
    try:
        return str(value)
    except Exception as error:
        return f"[logchute: cannot format] {type(value).__name__}: {type(error).__name__}"
