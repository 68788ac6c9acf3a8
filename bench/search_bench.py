#!/usr/bin/env python3
"""Times searches of the journal beside ripgrep on the same log as a cached text file."""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.dont_write_bytecode = True
from journal_bench import log_shop  # noqa: E402
from stream_bench import Site, count_lines, new_site  # noqa: E402

TARGET = 2


class Search(NamedTuple):
    ours: list[str]
    ripgrep: list[str]


def grep(expression: str) -> Search:
    return Search(["tail", "--grep", expression], [expression])


def where(condition: str, as_text: str) -> Search:
    return Search(["tail", "--where", condition], [as_text])


def count(logger: str, *options: str) -> Search:
    """ripgrep cannot count groups, so it gets the easier job of counting one small logger."""
    return Search(["count", *options], ["--count", "--fixed-strings", f"[{logger}]"])


def searches_in(log: str, formatted: bool, text: Path) -> list[Search]:
    with text.open() as file:
        file.seek(5_000_000)
        sample = file.read(200_000)

    def first(expression: str) -> str:
        return str(re.findall(expression, sample)[0])

    if log == "shop":
        request, order = first(r"request=(\w+)"), first(r"order (\d+) of")
        small = "payments"
        texts = [request, f"order {order}", "no such text", f"(?i)ORDER {order} OF",
                 f"{request}|{order}", "attempt 5 of 5"]
        fields = [where(f"request={int(request, 16)}", f"request={request}")]
    elif log == "storage":
        small, size, owner = "scanner", first(r"size=(\d{7}) "), first("owner=([a-z]{9,})")
        texts = [first(r"blk_\d+"), first(r"10\.250\.\d+\.\d+:"), "no route to host"]
        fields = [where(f"size={size}", f"size={size} "), where("size<10000", r"size=\d{1,4} "),
                  where(f"owner={owner}", f"owner={owner}$")]
    elif log == "robot":
        small, tick = "planner", first(r"tick=(\d+)")
        texts = ["obstacle", first(r"x=\S+ y=\S+")]
        fields = [where(f"tick={tick}", f"tick={tick} ")]
    else:
        small = "network"
        texts = [first(r"\w+ hit \w+"), first(r"moved to \((\d+, \d+)")]
        fields = [where("rtt_ms>=300", r"rtt_ms=[3-9]\d\d\.")]
    counts = [["--by", "logger"], ["--by", "template"], ["--by", "level", "--every", "1ms"]]
    return [*map(grep, texts), *([] if formatted else fields),
            *(count(small, *each) for each in counts)]


class Timing(NamedTuple):
    milliseconds: float
    memory: int
    lines: int


def time_command(site: Site, command: list[str], rounds: int) -> Timing:
    found = site.folder / "found"
    environment = {**os.environ, "LOGCHUTE_QUEUE": site.queue}
    times, memory = [], 0
    for _ in range(rounds + 1):
        with found.open("wb") as out:
            start = time.monotonic()
            process = subprocess.Popen(command, stdout=out, env=environment)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            times.append((time.monotonic() - start) * 1e3)
        assert process.returncode == 0 or command[0] == "rg"
        memory = max(memory, usage.ru_maxrss * 1024)
    return Timing(median(times[1:]), memory, count_lines(found))


def compare(site: Site, search: Search, rounds: int) -> None:
    is_tail = search.ours[0] == "tail"
    command = [site.program, *search.ours, *(["-n", "all", "--no-follow"] if is_tail else [])]
    direct = time_command(site, [*command, "--journal", str(site.folder / "journal")], rounds)
    served = time_command(site, command, rounds)
    peer = min(time_command(site, ["rg", way, *search.ripgrep, str(site.file)], rounds)
               for way in ("--mmap", "--no-mmap"))
    assert direct.lines == served.lines and (direct.lines == peer.lines or not is_tail)
    ratios = [peer.milliseconds / each.milliseconds for each in (direct, served)]
    print(f"  {' '.join(search.ours)[:50]:<50}{direct.lines:>8}{peer.milliseconds:>9.0f}"
          f"{direct.milliseconds:>9.1f}{ratios[0]:>6.1f}x{direct.memory / 2**20:>5.0f}"
          f"{served.milliseconds:>11.1f}{ratios[1]:>6.1f}x"
          f"  {'met' if min(ratios) >= TARGET else 'MISSED'}", flush=True)


def measure(program: str, log: str, formatted: bool, records: int, rounds: int) -> None:
    with new_site(program) as site:
        site.collect("--journal", str(site.folder / "journal"), "--journal-size", "8GiB")
        log_shop(site, records, log, *["formatted"] * formatted)()
        site.run("flush")
        os.sync()
        print(f"{log}, {'formatted' if formatted else 'as calls'}, {records:,} records")
        for search in searches_in(log, formatted, site.file):
            compare(site, search, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="logchute, with shop_log beside it")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    program = str(Path(options.program).absolute())

    print(f"{'searches, in ms; the target is 2x ripgrep':<52}{'lines':>8}{'ripgrep':>9}"
          f"{'--journal':>16}{'MiB':>5}{'from a collector':>18}")
    for log in ("shop", "storage", "robot", "game"):
        for formatted in (False, True):
            measure(program, log, formatted, 4_000_000, options.rounds)
    measure(program, "shop", False, 40_000_000, options.rounds)


if __name__ == "__main__":
    main()
