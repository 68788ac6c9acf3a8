#!/usr/bin/env python3
"""Measures the journal, and prints each figure beside its target."""

import argparse
import filecmp
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Callable

sys.dont_write_bytecode = True
from stream_bench import RECORDS, Site, eventually, new_site, row, warm_memory  # noqa: E402

# A function that prepares a given number of records, and returns a function that logs them.
Preparation = Callable[[Site, int], Callable[[], object]]


def size_of(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.glob("*.journal"))


def seconds_for(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def log_plain(site: Site, count: int, size: str = "100") -> Callable[[], object]:
    return lambda: site.run("send", "--count", str(count), "--size", size)


def log_shop(site: Site, count: int, *which: str) -> Callable[[], object]:
    shop = subprocess.Popen(
        [Path(site.program).with_name("shop_log"), str(count), *which],
        env={**os.environ, "LOGCHUTE_QUEUE": site.queue},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert shop.stdout
    shop.stdout.readline()
    return lambda: shop.communicate(b"\n")


def collect(site: Site, to_file: bool, to_journal: bool) -> None:
    outputs = ["--file", str(site.file)] * to_file
    outputs += ["--journal", str(site.folder / "journal")] * to_journal
    site.start("collect", *outputs)
    eventually(lambda: site.start("stat", "--check").wait() == 0)


def rate(program: str, prepare: Preparation, to_file: bool, to_journal: bool) -> float:
    """Returns millions of records a second, timed until the file (if none, the journal) is done."""
    with new_site(program) as site:
        collect(site, to_file, to_journal)
        log = prepare(site, RECORDS)
        warm_memory(site)
        start = time.time()
        log()
        site.run("flush")
        written = [site.file] if to_file else site.folder.glob("journal/*.journal")
        return RECORDS / (max(each.stat().st_mtime for each in written) - start) / 1e6


def writing(program: str, options: argparse.Namespace) -> None:
    logs: dict[str, Preparation] = {"a shop's log": log_shop, "100-byte records": log_plain}
    ways = [(True, False), (True, True), (False, True)]
    for name, prepare in logs.items():
        rounds = [[rate(program, prepare, *way) for way in ways] for _ in range(options.rounds)]
        file, beside, journal = (median(each[way] for each in rounds) for way in range(len(ways)))
        least_kept = 0.7 if prepare is log_shop else 0.5
        row(f"{name}: the file alone", f"{file:.1f} M/s")
        row("  the speed that it keeps beside a journal", f"{beside / file:.0%}",
            f"{least_kept:.0%}", beside / file >= least_kept)
        row("  the journal alone", f"{journal:.1f} M/s")
        if prepare is log_shop:
            row("  that, over the file's rate", f"{journal / file:.2f}x", "1.5x",
                journal / file >= 1.5)


def size_after_zstd(text: Path) -> int:
    return len(subprocess.run(["zstd", "-3", "-c", text], check=True, capture_output=True).stdout)


def sizes(program: str, _: argparse.Namespace) -> None:
    count = 1_000_000
    for name in ("shop", "storage", "robot", "game"):
        for formatted, target in ((False, 1.7), (True, 1)):
            with new_site(program) as site:
                collect(site, True, True)
                log_shop(site, count, name, *["formatted"] * formatted)()
                site.run("flush")
                journal = site.folder / "journal"
                tail = site.start("tail", "--journal", str(journal), "-n", "all", "--no-follow")
                reading = seconds_for(tail.wait)
                assert filecmp.cmp(tail.out, site.file, shallow=False)
                size, ratio = size_of(journal), size_after_zstd(site.file) / size_of(journal)
                what = f"{name}, {'formatted by the application' if formatted else 'as calls'}"
                row(f"{what}: bytes a record", f"{size / count:.1f}")
                row("  beside the text's size", f"{size / site.file.stat().st_size:.1%}")
                row("  times smaller than zstd -3 of the text", f"{ratio:.2f}x", f"{target}x",
                    ratio >= target)
                row("  tail -n all, into a file", f"{count / reading / 1e6:.1f} M/s")


def fill(site: Site, journal: Path, size: int) -> list[float]:
    """Fills the journal with random bytes, which do not compress. Returns times of its progress."""
    noise = os.urandom(2**26).replace(b"\n", b" ")
    lines = bytearray(noise[:2**26 // 1000 * 1000])
    lines[999::1000] = b"\n" * (len(lines) // 1000)
    moments = []
    sender = site.start("send", stdin=subprocess.PIPE)
    assert sender.stdin
    with sender.stdin:
        while size_of(journal) < size:
            moments.append(time.time())
            sender.stdin.write(lines)
    sender.wait()
    site.run("flush")
    return moments


def forget_cached(folder: Path) -> None:
    for each in folder.iterdir():
        with each.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def time_to_first_record(site: Site, moment: float, *source: str) -> float:
    start = time.monotonic()
    tail = site.start("tail", "--since", f"@{moment}", *source, stdout=subprocess.PIPE)
    assert tail.stdout and tail.stdout.readline()
    taken = time.monotonic() - start
    tail.kill()
    tail.wait()
    return taken


def seeking(program: str, options: argparse.Namespace) -> None:
    with new_site(program) as site:
        journal = site.folder / "journal"
        site.file = Path(os.devnull)
        limit = str(options.gigabytes * 11 * 10**8)
        site.collect("--journal", str(journal), "--journal-size", limit)
        moments = fill(site, journal, options.gigabytes * 10**9)
        moments = moments[1::max(1, len(moments) // 9)]
        direct = ["--journal", str(journal)]
        sources: dict[str, list[str]] = {"the collector": [], "--journal": direct}
        for how, source in sources.items():
            for cached in (False, True):
                times = []
                for moment in moments:
                    if cached:
                        time_to_first_record(site, moment, *source)
                    else:
                        forget_cached(journal)
                    times.append(time_to_first_record(site, moment, *source) * 1e3)
                state = "cached" if cached else "not cached"
                what = f"--since in {options.gigabytes} GB, by {how}, {state}"
                row(what, f"{median(times):.0f} ms", "100 ms", median(times) < 100)
                row("  the slowest", f"{max(times):.0f} ms")


def main() -> None:
    sections = {"writing": writing, "sizes": sizes, "seeking": seeking}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="logchute, with shop_log beside it")
    parser.add_argument("sections", nargs="*", help=" or ".join(sections))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--gigabytes", type=int, default=10, help="of the journal to seek in")
    options = parser.parse_args()
    for name in options.sections or sections:
        sections[name](os.path.abspath(options.program), options)


if __name__ == "__main__":
    main()
