"""--forward-proxy, against a real tinyproxy on loopback."""

import base64
import json
import signal
import unittest

from forwarding import ForwardTest, Reply, free_port, stop, wait_until_listening
from harness import eventually
from syslog_test import Rsyslog


class Tinyproxy:
    def __init__(self, site, *settings):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = "http://" + self.address
        self.log = site.folder / f"proxy-{self.port}.log"
        configuration = site.folder / f"proxy-{self.port}.conf"
        own = (f"Port {self.port}", "Listen 127.0.0.1", f'LogFile "{self.log}"', "LogLevel Connect")
        configuration.write_text("\n".join(own + settings) + "\n")
        self.process = site.spawn(["tinyproxy", "-d", "-c", str(configuration)])
        wait_until_listening(self.process, self.port)

    def asked(self, request):
        return request in self.log.read_text()


class Proxy(ForwardTest):
    def setUp(self):
        super().setUp()
        environment = self.site.environment
        for name in [name for name in environment if name.lower().endswith("_proxy")]:
            del environment[name]
        self.proxy = Tinyproxy(self.site)
        self.by_name = f"localhost:{self.server.server_port}"
        self.https = f"opensearch=https://{self.by_name}/logs"
        self.otlp = f"otlp=http://{self.server.address}"
        self.site.send(b"one")

    def problem(self, *arguments):
        """Also checks that the records wait, and that nothing shows a password."""
        collector = self.site.forward(*arguments)
        status = self.site.status(lambda now: "problem" in now)
        collector.kill()
        self.assertEqual((status["sent"], status["set_aside"]), (0, 0))
        self.assertNotRegex(json.dumps(status) + collector.err.read_text(), "hush|YWRh")
        return status["problem"]

    def deliver(self, *arguments):
        collector = self.site.forward(*arguments)
        self.site.send(b"more")
        status = self.site.settled()
        stop(collector)
        self.assertNotIn("last_error", status)
        self.assertGreater(status["sent"], 0)

    def test_plain_http_is_passed_on_by_the_proxy(self):
        self.server.start()
        self.site.forward(self.server.bulk, "--forward-proxy", self.proxy.address)
        for count in (1, 2, 3):
            status = self.site.settled()
            self.site.send(b"more")
            self.assertEqual((status["sent"], status.get("last_error")), (count, None))
        self.assertTrue(self.proxy.asked(f"POST http://{self.server.address}/logs/_bulk"))
        self.assertTrue(all("tinyproxy" in each.headers["Via"] for each in self.server.asked))

    def test_tls_is_tunnelled_and_checked_against_the_backends_name(self):
        proxy = Tinyproxy(self.site, "BasicAuth ada hush")
        identity = self.site.certificate("DNS:localhost")
        self.server.start(identity=identity)
        self.deliver(self.https, "--forward-ca", identity[0],
                     "--forward-proxy", f"http://ada:hu%73h@{proxy.address}/")
        self.assertTrue(proxy.asked(f"CONNECT {self.by_name}"))
        self.assertEqual(self.server.messages(), ["one", "more"])
        self.assertNotIn("Proxy-Authorization", self.server.asked[0].headers)

    def test_a_certificate_for_the_proxys_name_is_not_trusted(self):
        identity = self.site.certificate("IP:127.0.0.1")
        self.server.start(identity=identity)
        said = self.problem(self.https, "--forward-ca", identity[0],
                            "--forward-proxy", self.proxy.url)
        self.assertRegex(said, f"cannot trust {self.by_name} through the proxy .*mismatch")

    def test_syslog_is_tunnelled_with_and_without_tls(self):
        identity = self.site.certificate("IP:127.0.0.1")
        for given, options in ((None, ()), (identity, ("--forward-ca", identity[0]))):
            receiver = Rsyslog(self.site, given)
            collector = self.site.forward(receiver.url, "--forward-proxy", self.proxy.url, *options)
            self.site.send(b"to %d" % receiver.port)
            receiver.rows(f"to {receiver.port}")
            self.assertEqual(stop(collector), "")
            self.assertTrue(self.proxy.asked(f"CONNECT 127.0.0.1:{receiver.port}"))

    def test_each_failure_names_the_proxy_and_the_cure(self):
        strict = Tinyproxy(self.site, "BasicAuth ada right", "ConnectPort 1")
        absent = f"127.0.0.1:{free_port()}"
        for backend, login, address, expected in (
            (self.otlp, "ada:hush@", absent, "cannot reach .*--forward-proxy"),
            (self.otlp, "", strict.address, "407.*USER:PASSWORD"),
            (self.https, "", strict.address, "407.*USER:PASSWORD"),
            (self.otlp, "ada:hush@", strict.address, "(?i)40[17][^<]*password"),
            (self.https, "ada:hush@", strict.address, "40[17].*USER:PASSWORD"),
            (self.https, "ada:right@", strict.address, "403.*allow this host and port"),
            # For OTLP, the same status from the backend itself would set the records aside.
            (self.otlp, "", self.proxy.address, "50[023].*backend is running"),
            (self.https, "", self.proxy.address, "50[023].*backend is running"),
        ):
            with self.subTest(backend=backend, expected=expected):
                said = self.problem(backend, "--forward-proxy", f"http://{login}{address}")
                self.assertIn("the proxy " + address, said)
                self.assertRegex(said, expected)

    def test_a_login_that_is_quoted_back_is_hidden(self):
        self.server.start(lambda request: Reply(403, b"hush " + base64.b64encode(b"ada:hush")))
        said = self.problem(self.otlp, "--forward-proxy", f"ada:hush@{self.proxy.address}")
        self.assertIn("403: *** ***", said)

    def test_the_variables_are_read_only_on_request(self):
        self.server.start()
        url, wrong, env = self.proxy.url, f"127.0.0.1:{free_port()}", ("--forward-proxy", "env")
        clean = self.site.environment
        for variables, options, through_proxy in (
            ({"http_proxy": url, "all_proxy": url}, (), False),
            ({"http_proxy": url, "all_proxy": wrong, "https_proxy": wrong}, env, True),
            ({"HTTP_PROXY": url}, env, True),
            ({"HTTP_PROXY": url, "REQUEST_METHOD": "GET"}, env, False),
            ({"http_proxy": url, "no_proxy": self.server.address}, env, False),
            ({"http_proxy": "", "ALL_PROXY": url}, env, True),
            ({"http_proxy": url, "NO_PROXY": "example.org, 127.0.0.0/8"}, env, False),
            ({"no_proxy": "*"}, ("--forward-proxy", url), True),
        ):
            with self.subTest(variables=variables):
                self.site.environment = {**clean, **variables}
                self.deliver(self.server.bulk, *options)
                self.assertEqual("Via" in self.server.asked[-1].headers, through_proxy)
        self.site.environment = {**clean, "http_proxy": url, "HTTPS_PROXY": wrong}
        self.assertIn("the proxy " + wrong, self.problem(self.https, *env))

    def test_a_reload_and_resend_use_each_forwarders_own_proxy(self):
        direct = self.new_server()
        direct.start()
        self.server.start(self.server.in_turn(Reply(400)))
        file = self.site.folder / "logchute.toml"

        def configure(url):
            file.write_text(f"""
                journal = "journal"
                forward-proxy = "{url}"
                [[forward]]
                kind = "otlp"
                url = "http://{self.server.address}"
                [[forward]]
                kind = "otlp"
                url = "http://{direct.address}"
                proxy = "none"
                """)

        configure(f"http://127.0.0.1:{free_port()}")
        collector = self.site.collect("--config", str(file))
        self.site.status(lambda now: "problem" in now)
        configure(self.proxy.url)
        collector.send_signal(signal.SIGHUP)
        self.site.status(lambda now: now["set_aside"] == 1)
        self.site.run("resend", "--config", str(file))
        self.assertEqual(["Via" in each.headers for each in self.server.asked], [True, True])
        self.assertNotIn("Via", eventually(lambda: direct.asked)[0].headers)

    def test_a_wrong_setting_is_refused_without_being_repeated(self):
        self.site.environment.update(all_proxy="socks5://ada:hush@127.0.0.1:1", LOGIN="ada:hush")
        for options, expected in (
            (["https://ada:hush@127.0.0.1:1"], "not a plain HTTP proxy"),
            (["http://ada:hush@x@127.0.0.1:1"], "%40"),
            (["http://ada:1/hush@127.0.0.1:1"], "%40"),
            (["ada:hush@127.0.0.1:65536"], "port"),
            (["true"], "env, none"),
            ([""], "env, none"),
            (["env"], "$all_proxy is not a plain HTTP proxy"),
            (["ada:hush@127.0.0.1:1", "--forward-proxy", "none"], "keep one"),
            (["proxy.invalid:1", "--forward-auth-env", "LOGIN"], "in the clear"),
        ):
            with self.subTest(options=options):
                # `resend` has the same options, and connects to nothing if no record is set aside.
                refused = self.site.resend(self.otlp, "--forward-proxy", *options, status=2)
                self.assertIn(expected, refused.err.read_text())
                self.assertNotIn("hush", refused.err.read_text())


if __name__ == "__main__":
    unittest.main()
