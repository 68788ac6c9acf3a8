"""Against a real rsyslog."""

import os
import re
import shutil
import signal
import socket
import unittest

from forwarding import ForwardTest, free_port, stop, texts, wait_until_listening
from harness import eventually, numbered

# rsyslog's own reading of each message. It writes a control character as #NNN.
FIELDS = "syslogfacility-text syslogseverity-text hostname app-name procid msgid structured-data"
TEMPLATE = "%timereported:::date-rfc3339%|" + "|".join(f"%{f}%" for f in FIELDS.split()) + "|%msg%"


class Rsyslog:
    def __init__(self, site, identity=None, client_name=None):
        self.site, self.port = site, free_port()
        self.output = site.folder / "syslog.out"
        self.output.touch()
        self.configuration = site.folder / "rsyslog.conf"
        settings = driver = ""
        if identity:
            settings = (
                f'global(defaultNetstreamDriverCAFile="{identity[0]}" '
                f'defaultNetstreamDriverCertFile="{identity[0]}" '
                f'defaultNetstreamDriverKeyFile="{identity[1]}")'
            )
            check = f'"x509/name" permittedPeer="{client_name}"' if client_name else '"anon"'
            driver = f'streamDriver.name="gtls" streamDriver.mode="1" streamDriver.authMode={check}'
        self.configuration.write_text(
            f"""{settings}
            module(load="imtcp" {driver})
            template(name="fields" type="string" string="{TEMPLATE}\\n")
            ruleset(name="keep") {{ action(type="omfile" file="{self.output}" template="fields") }}
            input(type="imtcp" address="127.0.0.1" port="{self.port}" ruleset="keep")
            action(type="omfile" file="{site.folder}/rsyslog.own")
            """
        )
        self.url = f"syslog={'tls' if identity else 'tcp'}://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        program = shutil.which("rsyslogd", path=os.environ["PATH"] + ":/usr/sbin")
        self.process = self.site.spawn([program, "-n", "-iNONE", "-f", str(self.configuration)])
        wait_until_listening(self.process, self.port)

    def rows(self, last):
        """Once a message that ends with `last` has come."""
        eventually(lambda: last.encode() + b"\n" in self.output.read_bytes())
        lines = self.output.read_bytes().decode(errors="surrogateescape").split("\n")[:-1]
        return [line.split("|", 8) for line in lines]

    def messages(self, last):
        return [row[8] for row in self.rows(last)]


class Syslog(ForwardTest):
    def test_rsyslog_reads_every_field(self):
        rsyslog = Rsyslog(self.site)
        self.site.forward(rsyslog.url, "--forward-facility", "LOCAL3")
        for level in ("trace", "debug", "info", "warning", "error", "critical"):
            self.site.send(level.encode(), level=level, logger="the ördérs " + "x" * 40)
        rows = rsyslog.rows("critical")
        self.assertEqual([row[2] for row in rows], "debug debug info warning err crit".split())
        time, facility, _, host, app, pid, logger, data, message = rows[-1]
        self.assertRegex(time, r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}[+-]\d\d:\d\d$")
        self.assertEqual((facility, host, app), ("local3", socket.gethostname(), "logchute"))
        self.assertEqual(int(pid), self.site.processes[-1].pid)
        self.assertEqual(logger, "the___rd__rs_" + "x" * 19)
        self.assertEqual((data, message), ('[meta sequenceId="6"]', "critical"))

    def test_a_message_of_several_lines_or_odd_bytes_is_one_message(self):
        rsyslog = Rsyslog(self.site)
        self.site.forward(rsyslog.url)
        self.site.run("send", "first\n12 <13>1 second")
        self.site.send(b"\0\x1b[2J\xff", b"", b"end")
        self.assertEqual(
            rsyslog.messages("end"), ["first#01212 <13>1 second", "#000#033[2J\udcff", "", "end"]
        )

    def test_with_newline_framing_each_record_is_one_line_within_the_limit(self):
        with socket.create_server(("127.0.0.1", 0)) as receiver:
            receiver.settimeout(60)
            self.site.run("send", "first\n<13>1 forged\r\tend")
            self.site.send(b"a\0b", b"", b"\1" * 400)
            url = "syslog=127.0.0.1:%d" % receiver.getsockname()[1]
            self.site.forward(url, "--forward-framing", "newline", "--forward-max-size", "480")
            with receiver.accept()[0] as connection:
                *lines, rest = connection.makefile("rb").read().split(b"\n")
        self.assertEqual(rest, b"")
        self.assertTrue(all(line.startswith(b"<14>1 ") and len(line) < 480 for line in lines))
        messages = [line.split(b'"] ')[1] for line in lines]
        self.assertEqual(messages[:3], [b"first#012<13>1 forged#015\tend", b"a#000b", b""])
        self.assertEqual(b"".join(part.split()[1] for part in messages[3:]), b"#001" * 400)
        self.assertEqual(self.site.settled()["sent"], 4)

    def test_rsyslog_reads_newline_framing_too(self):
        rsyslog = Rsyslog(self.site)
        self.site.forward(rsyslog.url, "--forward-framing", "newline")
        self.site.run("send", "first\n<13>1 second")
        self.site.send(b"end")
        self.assertEqual(rsyslog.messages("end"), ["first#012<13>1 second", "end"])

    def test_a_long_message_comes_in_numbered_parts(self):
        rsyslog = Rsyslog(self.site)
        collector = self.site.forward(rsyslog.url)
        message = "€" * 100_000 + "end"
        self.site.send(message.encode())
        stop(collector)
        parts = [re.fullmatch(r"\((\d+)/38\) (.*)", each) for each in rsyslog.messages("end")]
        self.assertEqual([int(part[1]) for part in parts], list(range(1, 39)))
        self.assertEqual("".join(part[2] for part in parts), message)

    def test_parts_leave_room_for_the_escapes_that_rsyslog_adds(self):
        rsyslog = Rsyslog(self.site)
        collector = self.site.forward(rsyslog.url)
        trace = "\tat frame\n" * 790 + "bottom"
        self.site.run("send", trace)
        self.site.send(b"end")
        stop(collector)
        joined = "".join(re.sub(r"^\(./.\) ", "", each) for each in rsyslog.messages("end")[:-1])
        self.assertEqual(joined.replace("#011", "\t").replace("#012", "\n"), trace)

    def test_many_records_arrive_once_and_in_order_over_tls(self):
        identity = self.site.certificate("IP:127.0.0.1")
        rsyslog = Rsyslog(self.site, identity)
        for logged in (numbered(60_000), [b"end"]):
            collector = self.site.forward(rsyslog.url, "--forward-ca", identity[0])
            self.site.send(*logged)
            self.assertEqual(stop(collector), "")
        self.assertEqual(rsyslog.messages("end"), texts(numbered(60_000)) + ["end"])

    def test_the_first_record_after_a_restart_is_not_lost(self):
        rsyslog = Rsyslog(self.site)
        self.site.forward(rsyslog.url)
        self.site.send(b"before")
        rsyslog.rows("before")
        rsyslog.process.kill()
        rsyslog.process.wait()
        rsyslog.start()
        self.site.send(b"after")
        self.assertEqual(rsyslog.messages("after").count("after"), 1)

    def test_what_was_written_but_never_read_is_sent_again(self):
        rsyslog = Rsyslog(self.site)
        collector = self.site.forward(rsyslog.url, "--forward-timeout", "200ms")
        rsyslog.process.send_signal(signal.SIGSTOP)
        self.site.send(b"unread")
        self.assertIn("1 record not yet sent", stop(collector))
        rsyslog.process.kill()
        rsyslog.process.wait()
        rsyslog.start()
        stop(self.site.forward(rsyslog.url))
        self.assertEqual(rsyslog.messages("unread"), ["unread"])

    def test_a_peer_that_takes_no_message_does_not_pass_for_one_that_has(self):
        certificate, key = identity = self.site.certificate("IP:127.0.0.1,DNS:client.invalid")
        picky = Rsyslog(self.site, identity, "another.invalid")
        trusting = ("--forward-ca", certificate)
        named = (*trusting, "--forward-cert", certificate, "--forward-key", key)
        self.server.start()
        self.site.send(b"one")
        for arguments in (
            (picky.url, *trusting),
            (picky.url, *named),
            (picky.url.replace("tls:", "tcp:"),),
            ("syslog=" + self.server.address,),
        ):
            collector = self.site.forward(*arguments, "--forward-name", "one")
            status = self.site.status(lambda now: "problem" in now or now["sent"])
            self.assertEqual(status["sent"], 0, arguments)
            collector.kill()
        willing = Rsyslog(self.site, identity, "client.invalid")
        stop(self.site.forward(willing.url, *named, "--forward-name", "one"))
        self.assertEqual(willing.messages("one"), ["one"])


if __name__ == "__main__":
    unittest.main()
