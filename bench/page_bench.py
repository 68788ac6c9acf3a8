#!/usr/bin/env python3
"""Measures the page of `logchute web` under a steady flood, or takes its picture."""

import argparse
import json
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Iterator

sys.dont_write_bytecode = True
sys.path += [str(Path(__file__).resolve().parents[1] / "tests" / f) for f in ("stream", "watch")]
from browser import Browser, Chromium  # noqa: E402
from harness import Process, Site, eventually  # noqa: E402

SECONDS = 8

# For each frame: how long it was since the last, and the age of the newest record on the screen.
WATCH_FRAMES = """
const gaps = [], ages = [], end = performance.now() + arguments[0] * 1000;
for (let last = performance.now(); last < end; ) {
  await new Promise(requestAnimationFrame);
  gaps.push(performance.now() - last);
  last = performance.now();
  const time = document.getElementById("rows").lastChild.firstChild.textContent;
  ages.push(Date.now() - Date.parse(time.replace(" ", "T")));
}
const at = (values, share) => values.sort((a, b) => a - b)[Math.ceil(values.length * share) - 1];
return [gaps.length / arguments[0], at(gaps, 1), at(ages, 0.5)];
"""


def writer(site: Site, logger: str) -> Process:
    return site.start("send", "--logger", logger, stdin=subprocess.PIPE, bufsize=0)


def say(to: Process, text: str) -> None:
    assert to.stdin
    to.stdin.write(text.encode())


def flood(to: Process, rate: int, stop: threading.Event) -> None:
    due = time.monotonic()
    while not stop.wait(max(0, due - time.monotonic())):
        say(to, ("x" * 100 + "\n") * (rate // 100))
        due += 0.01


def processor_seconds(process: Process) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(site: Site, page: Browser, rate: int) -> None:
    collector = site.collect()
    page.resize(1100, 640)
    page.visit(site.run("web").lines()[0])
    stop = threading.Event()
    thread = threading.Thread(target=flood, args=(writer(site, "flood"), rate, stop))
    thread.start()
    try:
        time.sleep(2)
        before = processor_seconds(collector)
        frames, longest, age = page.run(WATCH_FRAMES, SECONDS)
        share = (processor_seconds(collector) - before) / SECONDS
        print(
            f"{rate:,} records/s (the page says {page.text('#rate dd')}):"
            f" {frames:.0f} frames/s, the longest {longest:.0f} ms;"
            f" the newest row is {age:.0f} ms old;"
            f" the collector takes {share:.0%} of a core"
        )
    finally:
        stop.set()
        thread.join()


def shop_records() -> Iterator[dict[str, Any]]:
    """The last hour of a made-up shop, in which payments failed for some minutes."""
    dice, now = random.Random(1), time.time()
    at, order, pace = now - 3600, 4000, 4.0
    while at < now:
        order += 1
        pace = min(max(pace + dice.gauss(0, 0.04), 2.5), 6)
        failing = now - 1150 < at < now - 700 or at > now - 2
        slow = failing and dice.random() < 0.7
        wait = dice.randrange(5000, 5400) if slow else dice.randrange(9)
        lines: list[tuple[str, str, str, dict[str, Any]]] = [
            ("info", "orders", f"paying order={order}", {"order": order}),
            ("debug", "db.pool", f"got a connection wait_ms={wait}", {"wait_ms": wait}),
            ("error", "payments", f"payment timed out order={order}", {"order": order}) if slow else
            ("info", "http", f"POST /orders 201 in {dice.uniform(2, 9):.1f} ms", {}),
        ]
        if failing and dice.random() < 0.3:
            lines.insert(1, ("warning", "db.pool", "all 2 connections are busy", {}))
        for level, logger, message, fields in lines:
            at += dice.expovariate(3 * pace)
            yield {"time": datetime.fromtimestamp(at, timezone.utc).isoformat(), "level": level,
                   "logger": logger, "message": message, **fields, "request_id": f"r-{order}"}


def show_shop(site: Site, page: Browser) -> None:
    os.chdir(site.folder)
    site.queue = "./shop"
    site.collect("--journal", "journal")
    site.run("send", "--input", "json", given="\n".join(map(json.dumps, shop_records())).encode())
    page.visit(site.run("web").lines()[0])


def take_picture(site: Site, page: Browser, path: Path) -> None:
    page.resize(1280, 760)
    show_shop(site, page)
    page.click("#rows .error")
    eventually(lambda: page.texts("#neighbours .open") and page.text("#rate dd") != "–")
    path.write_bytes(page.picture())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the logchute command")
    parser.add_argument("--rate", type=int, default=100_000, help="records a second")
    parser.add_argument("--picture", type=Path, help="save a PNG here instead")
    arguments = parser.parse_args()
    with ExitStack() as cleanup:
        site = cleanup.enter_context(closing(Site(arguments.program)))
        page = Chromium(site, dark=True)
        cleanup.callback(page.quit)
        if arguments.picture:
            take_picture(site, page, arguments.picture.resolve())
        else:
            measure(site, page, arguments.rate)


if __name__ == "__main__":
    main()
