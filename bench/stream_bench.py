#!/usr/bin/env python3
"""Measures streams to subscribers, and prints each figure beside its target."""

import argparse
import json
import os
import re
import resource
import selectors
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import median, quantiles
from typing import Callable, Optional

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "stream"))
import client  # noqa: E402
from harness import Process, Site, eventually  # noqa: E402
from stream_plot import Series, plot  # noqa: E402

RECORDS = 4_000_000
LARGE = 8 * 2**20
LINK_BITS = 10_000_000


def row(what: str, ours: str, target: str = "", met: Optional[bool] = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{what:<62}{ours:>14}  {target:<12}{verdict}".rstrip(), flush=True)


def warm_memory(site: Site) -> None:
    """A virtual machine is slow to touch memory that it has left idle."""
    scratch = site.folder / "scratch"
    with scratch.open("wb") as file:
        for _ in range(1200):
            file.write(bytes(2**20))
    scratch.unlink()


def new_site(program: str) -> closing[Site]:
    site = Site(program)
    site.queue = f"/dev/shm/{site.folder.name}"
    return closing(site)


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(2**20), b""))


def flood(site: Site) -> None:
    site.run("send", "--count", str(RECORDS), "--size", "100")


def trickle(site: Site, per_second: int, count: int, first: bytes = b"") -> threading.Thread:
    """Logs `first`, then small records at a steady rate."""
    pipe = site.start("send", stdin=subprocess.PIPE).stdin

    def write() -> None:
        assert pipe
        with pipe:
            pipe.write(first)
            start = time.monotonic()
            for number in range(count):
                time.sleep(max(0, start + number / per_second - time.monotonic()))
                pipe.write(b"s" * 100 + b"\n")
                pipe.flush()

    thread = threading.Thread(target=write)
    thread.start()
    return thread


def arrivals(tail: Process, count: int) -> list[tuple[float, float, str]]:
    """For each record that `tail` prints as JSON: when it was logged, its delay, its message."""
    assert tail.stdout
    lines = [(tail.stdout.readline(), time.time()) for _ in range(count)]
    result = []
    for line, arrived in lines:
        record = json.loads(line)
        assert "lost" not in record, record
        logged = datetime.fromisoformat(re.sub(r"(\.\d{6})\d+", r"\1", record["time"])).timestamp()
        result.append((logged, arrived - logged, record["message"]))
    return result


def one_tail(program: str, options: argparse.Namespace) -> None:
    rates, missed = [], 0
    for _ in range(options.rounds):
        with new_site(program) as site:
            site.collect()
            tail = site.tail()
            warm_memory(site)
            start = time.monotonic()
            flood(site)
            site.run("flush")
            eventually(
                lambda: tail.out.stat().st_size >= site.file.stat().st_size
                or site.subscribers()[0]["missed"]
            )
            rates.append(RECORDS / (time.monotonic() - start))
            missed += RECORDS - count_lines(tail.out)
    row(
        "one local tail, to a file, beside the collector's own",
        f"{median(rates) / 1e6:.1f} M/s",
        "5 M/s",
        median(rates) >= 5e6,
    )
    row("  records that it missed", str(missed), "0", missed == 0)

    with new_site(program) as site:
        site.collect()
        tail = site.tail("-o", "json", stdout=subprocess.PIPE)
        writer = trickle(site, 1000, 3000)
        delay = median(each[1] for each in arrivals(tail, 3000)) * 1e3
        writer.join()
    row(
        "  median delay from call to output, at 1,000 records/s",
        f"{delay:.2f} ms",
        "2 ms",
        delay < 2,
    )


def private_memory(process: Process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


def many(program: str, _: argparse.Namespace) -> None:
    subscribers, records = 1000, 5000
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with new_site(program) as site, selectors.DefaultSelector() as ready:
        collector = site.collect()
        before = private_memory(collector)
        for _number in range(subscribers):
            connection = client.connect(site.socket)
            connection.sendall(b"GET /records?format=frames HTTP/1.1\r\n\r\n")
            connection.recv(4096)
            ready.register(connection, selectors.EVENT_READ, connection)
        writer = trickle(site, 1000, records)
        space, peak = bytearray(2**18), 0
        while (events := ready.select(0.5)) or writer.is_alive():
            for key, _events in events:
                key.data.recv_into(space)
            peak = max(peak, private_memory(collector))
        missed = sum(records - each["sent"] for each in site.subscribers())
    each = (peak - before) / subscribers / 1024
    row("1,000 subscribers at 1,000 records/s: records missed", str(missed), "0", missed == 0)
    row("  collector's memory for each", f"{each:.1f} KiB", "64 KiB", each < 64)


def bystanders(program: str, options: argparse.Namespace) -> None:
    def ten(*arguments: str) -> Callable[[Site], object]:
        return lambda site: [site.tail(*(each.format(n) for each in arguments)) for n in range(10)]

    cases: dict[str, Callable[[Site], object]] = {
        "": lambda site: None,
        "a stalled subscriber": lambda site: site.tail().send_signal(signal.SIGSTOP),
        "ten topics that match nothing": ten("topic{}.*"),
        "ten searches that match nothing": ten("--grep", "timeout {}"),
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(options.rounds):
        for name, prepare in cases.items():
            with new_site(program) as site:
                site.collect()
                prepare(site)
                warm_memory(site)
                start = time.monotonic()
                flood(site)
                site.run("flush")
                times[name].append(time.monotonic() - start)
                assert count_lines(site.file) == RECORDS
    alone = median(times.pop(""))
    row("the file, with no subscriber", f"{RECORDS / alone / 1e6:.1f} M/s")
    for name, taken in times.items():
        share = alone / median(taken)
        row(f"  with {name}", f"{share:.0%}", "80%", share >= 0.8)


def behind_a_large_record(program: str, *arguments: str) -> tuple[Series, float]:
    """Small records' delays, and the large one's. It must run in a network namespace of its own."""
    with new_site(program) as site:
        far = site.spawn(["unshare", "--net", "sleep", "600"])
        eventually(
            lambda: os.readlink(f"/proc/{far.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        )
        there = f"nsenter --net=/proc/{far.pid}/ns/net"
        for command in [
            f"ip link add near type veth peer name far netns {far.pid}",
            "ip address add 10.0.0.1/24 dev near",
            "ip link set near up",
            f"{there} ip address add 10.0.0.2/24 dev far",
            f"{there} ip link set far up",
            f"tc qdisc add dev near root tbf rate {LINK_BITS}bit burst 16kb latency 50ms",
        ]:
            subprocess.run(command.split(), check=True)
        certificate, key = site.certificate("IP:10.0.0.1")
        site.collect("--listen", "10.0.0.1:7070", "--tls-cert", certificate, "--tls-key", key)
        tail = site.spawn(
            [
                *there.split(),
                site.program,
                "tail",
                "-o",
                "json",
                "--connect",
                "10.0.0.1:7070",
                "--tls-ca",
                certificate,
                *arguments,
            ],
            stdout=subprocess.PIPE,
        )
        eventually(site.subscribers)

        large = os.urandom(LARGE // 2).hex()
        writer = trickle(site, 100, 800, first=large.encode() + b"\n")
        records = sorted(arrivals(tail, 801))
        writer.join()
        subprocess.run("ip link delete near".split(), check=True)
    start, large_delay, message = records[0]
    assert message == large, "the large record did not arrive intact"
    return [(logged - start, delay) for logged, delay, _ in records[1:]], large_delay


def slow_link(program: str, options: argparse.Namespace) -> None:
    if not options.in_namespace:
        unshare = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
        if subprocess.run([*unshare, "true"]).returncode != 0:
            return row("a 10 Mbit/s link (needs a network namespace)", "skipped")
        subprocess.run(
            [
                *unshare,
                sys.executable,
                __file__,
                program,
                "slow-link",
                "--in-namespace",
                *(["--plot", options.plot] if options.plot else []),
            ],
            check=True,
        )
        return
    quick, large_delay = behind_a_large_record(program)
    ordered, _ = behind_a_large_record(program, "--ordered")
    p99, ordered_p99 = (
        quantiles([delay for _, delay in each], n=100)[98] for each in (quick, ordered)
    )
    share = LARGE * 8 / large_delay / LINK_BITS
    row("small records behind 8 MiB at 10 Mbit/s: p99 delay", f"{p99 * 1e3:.0f} ms")
    row("  with --ordered", f"{ordered_p99 * 1e3:.0f} ms")
    row("  ratio", f"{ordered_p99 / p99:.0f}x", "50x", ordered_p99 >= 50 * p99)
    row("  the large record's share of the link", f"{share:.0%}", "80%", share >= 0.8)
    if options.plot:
        Path(options.plot).write_text(plot({"tail --ordered": ordered, "tail": quick}))


def main() -> None:
    parts = {"one-tail": one_tail, "slow-link": slow_link, "many": many, "bystanders": bystanders}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the logchute command")
    parser.add_argument("part", nargs="?", choices=parts, help="all by default")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", metavar="SVG", help="draw the delays on the slow link")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.in_namespace:
        row("streams", "logchute", "target")
    for name in [options.part] if options.part else parts:
        parts[name](options.program, options)


if __name__ == "__main__":
    main()
