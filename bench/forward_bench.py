"""How fast a forwarder empties its journal, and what that costs beside what the backend spends.

forward_bench.py LOGCHUTE [http|syslog|outage|opensearch]...
"""

import contextlib
import gzip
import http.client
import os
import random
import re
import sys
import time
from pathlib import Path
from typing import Iterator, Optional

from forwarding import ForwardingSite, Server, stop
from opensearch import Cluster
from syslog_test import Rsyslog


def service_log(count: int) -> bytes:
    """Lines of about 100 bytes, with the numbers and ids that real ones have."""
    pick = random.Random(1)
    forms = (
        "GET /api/v2/orders/{0} status=200 bytes={1} took={2:.3f}ms request_id={3:016x} user=u{1}",
        "order {0} filled qty={1} px={2:.2f} venue=XNAS account=ACC-{1} trace={3:016x} side=buy",
        "cache miss for key session:{3:016x}, loading from the database, shard {1}, {2:.1f} ms",
        "payment {0} for customer {1} authorised in {2:.0f} ms by gateway eu-west, ref {3:x}",
    )
    lines = (
        pick.choice(forms).format(
            10_000_000 + n, pick.randrange(50_000), pick.random() * 900, pick.getrandbits(64)
        )
        for n in range(count)
    )
    return "\n".join(lines).encode()


@contextlib.contextmanager
def backlog(program: str, count: int) -> Iterator[ForwardingSite]:
    with contextlib.closing(ForwardingSite(program)) as site:
        collector = site.collect("--journal", str(site.journal))
        lines = service_log(min(count, 250_000))
        for _ in range(max(count // 250_000, 1)):
            site.run("send", given=lines)
        stop(collector)
        yield site


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def mebibytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024


def drain(site: ForwardingSite, label: str, url: str, server: Optional[int] = None) -> None:
    before = cpu_seconds(server) if server else 0
    collector = site.forward(url)
    start = time.monotonic()
    # A syslog forwarder confirms its last batch only after a while, so do not wait for that.
    left = 30_000 if url.startswith("syslog") else 0
    sent = site.status(lambda now: now["lag_records"] <= left, 600)["sent"]
    rate = sent / (time.monotonic() - start)
    line = f"{label:32}{rate:10,.0f} records/s; CPU per record: collector "
    line += f"{cpu_seconds(collector.pid) / sent * 1e6:.1f} us"
    if server:
        line += f", backend {(cpu_seconds(server) - before) / sent * 1e6:.1f} us"
    print(line, flush=True)
    stop(collector)


def capture(site: ForwardingSite, kind: str) -> list[bytes]:
    """Drains to a server that only unpacks requests, and returns their bodies."""
    with contextlib.closing(Server()) as server:
        server.start()
        drain(site, f"{kind}, to a bare server", f"{kind}=http://{server.address}/logs")
        wire = sum(int(each.headers["Content-Length"]) for each in server.taken)
        print(f"{'':32}{wire / 1e6:10.1f} MB on the wire")
        return [each.body for each in server.taken]


def bench_http(program: str) -> None:
    with backlog(program, 1_000_000) as site:
        size = sum(file.stat().st_size for file in site.journal.iterdir())
        print(f"a million records take {size / 1e6:.1f} MB of journal")
        for kind in ("opensearch", "otlp"):
            capture(site, kind)


def bench_syslog(program: str) -> None:
    with backlog(program, 1_000_000) as site:
        rsyslog = Rsyslog(site)
        drain(site, "syslog, to rsyslog", rsyslog.url, rsyslog.process.pid)


def bench_outage(program: str) -> None:
    with contextlib.closing(Server()) as down, contextlib.closing(ForwardingSite(program)) as site:
        collector = site.forward(down.bulk, "--journal-size", "128MiB")
        lines = service_log(250_000)
        for step in range(1, 41):
            site.run("send", given=lines)
            site.run("flush")
            if step in (4, 12, 40):
                status = site.status()
                print(
                    f"outage: {status['lag_records']:,} records wait and {status['lost']:,} are "
                    f"lost; {mebibytes(collector.pid):.0f} MiB of private memory"
                )


def replay(cluster: Cluster, index: str, bodies: list[bytes]) -> float:
    """Sends the request bodies straight to the cluster. Returns the seconds that this took."""
    connection = http.client.HTTPConnection("127.0.0.1", cluster.nodes[0].port)
    headers = {"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"}
    packed = [gzip.compress(body, 1) for body in bodies]
    start = time.monotonic()
    for body in packed:
        connection.request("POST", f"/{index}/_bulk?filter_path=errors", body, headers)
        assert connection.getresponse().read() == b'{"errors":false}'
    return time.monotonic() - start


def compare(site: ForwardingSite, cluster: Cluster, bodies: list[bytes], turn: int) -> None:
    node = cluster.nodes[0]
    count = sum(body.count(b"\n") for body in bodies) // 2
    rate = count / replay(cluster, "replay", bodies)
    print(f"{'ready-made requests, to a node':32}{rate:10,.0f} records/s")
    cluster.ask("DELETE", "/replay")
    drain(site, "opensearch, to a node", node.url(f"logs{turn}"), node.process.pid)
    cluster.ask("DELETE", f"/logs{turn}")


def bench_opensearch(program: str) -> None:
    with backlog(program, 250_000) as site, contextlib.closing(Cluster(1)) as cluster:
        bodies = capture(site, "opensearch")
        cluster.start()
        for _ in range(2):  # warm up the cluster's JIT compiler
            replay(cluster, "warm", bodies)
            cluster.ask("DELETE", "/warm")
        for turn in range(3):
            compare(site, cluster, bodies, turn)


if __name__ == "__main__":
    for section in sys.argv[2:] or ("http", "syslog", "outage", "opensearch"):
        globals()["bench_" + section](sys.argv[1])
