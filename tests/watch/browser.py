"""Headless Chromium and Firefox, driven through the few WebDriver commands that the page needs."""

import base64
import http.client
import json
import os
import re
import shutil
import socket
from contextlib import contextmanager
from typing import Any, Iterator

from harness import Site, eventually

# WebDriver's names for keys.
TAB, ENTER, SHIFT, CONTROL, ESCAPE = "\ue004", "\ue007", "\ue008", "\ue009", "\ue00c"
LEFT, UP, DOWN, BACKSPACE = "\ue012", "\ue013", "\ue015", "\ue003"


class Browser:
    """It is one of the site's processes. Call quit() before the site is closed."""

    def call(self, command: str, **parameters: Any) -> Any:
        """Runs a WebDriver command, such as "Refresh". A refusal is an AssertionError."""
        raise NotImplementedError

    def quit(self) -> None:
        raise NotImplementedError

    def resize(self, width: int, height: int) -> None:
        """Sets the size of the page, not of the window around it."""
        raise NotImplementedError

    def console(self) -> list[str]:
        """The errors since the last call."""
        raise NotImplementedError

    def visit(self, address: str) -> None:
        self.call("Navigate", url=address)

    @contextmanager
    def another_tab(self) -> Iterator[None]:
        first = self.call("GetWindowHandle")
        self.call("SwitchToWindow", handle=self.call("NewWindow", type="tab")["handle"])
        try:
            yield
        finally:
            self.call("CloseWindow")
            self.call("SwitchToWindow", handle=first)

    def run(self, script: str, *arguments: Any) -> Any:
        """Returns what the script returns, once that has settled if it is a promise."""
        while True:
            try:
                return self.call("ExecuteScript", script=script, args=arguments)
            except AssertionError as refusal:
                # The page reloads itself when it is given a token.
                if not re.search("was unloaded|aborted by navigation", str(refusal)):
                    raise

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of an expression for each element `e` that the selector finds."""
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        while (values := self.run(script, selector)) is None:
            pass  # Firefox answers so if the page reloads during the script
        return list(values)

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "e.textContent")

    def text(self, selector: str) -> str:
        return "".join(self.texts(selector))

    def box(self, selector: str) -> dict[str, float]:
        return dict(self.each(selector, "e.getBoundingClientRect().toJSON()")[0])

    def element(self, selector: str, text: str = "") -> str:
        """Waits for an element that has the text, and returns the id of the last such element."""
        script = """return [...document.querySelectorAll(arguments[0])].findLast(
            e => e.textContent.includes(arguments[1]) && !e.closest(".outdated"))"""
        (found,) = eventually(lambda: self.run(script, selector, text)).values()
        return str(found)

    def click(self, selector: str, text: str = "") -> None:
        def attempt() -> bool:
            try:
                self.call("ElementClick", id=self.element(selector, text))
            except AssertionError as refusal:
                if "stale element" not in str(refusal):
                    raise
                return False  # the page has just drawn it again
            return True

        eventually(attempt)

    def type(self, selector: str, text: str) -> None:
        """Replaces what the field holds."""
        self.each(selector, "{ e.focus(); e.select(); }")
        self.press(BACKSPACE, *text)

    def act(self, kind: str, actions: list[dict[str, Any]]) -> None:
        self.call("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *chords: str) -> None:
        """The keys of each chord are held down together."""
        self.act("key", [
            {"type": kind, "value": key}
            for chord in chords
            for kind, keys in (("keyDown", chord), ("keyUp", chord[::-1])) for key in keys
        ])

    def drag(self, *points: tuple[float, float]) -> None:
        first, *rest = ({"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", [first, down, *rest, up])

    def picture(self) -> bytes:
        return base64.b64decode(self.call("TakeScreenshot", full=False))


class Chromium(Browser):
    """Through chromedriver."""

    REQUESTS = {
        "NewSession": "POST ",
        "DeleteSession": "DELETE ",
        "Navigate": "POST /url",
        "Back": "POST /back",
        "Refresh": "POST /refresh",
        "GetWindowHandle": "GET /window",
        "NewWindow": "POST /window/new",
        "SwitchToWindow": "POST /window",
        "CloseWindow": "DELETE /window",
        "ExecuteScript": "POST /execute/sync",
        "ElementClick": "POST /element/{id}/click",
        "PerformActions": "POST /actions",
        "TakeScreenshot": "GET /screenshot",
        "DevTools": "POST /goog/cdp/execute",
        "GetLog": "POST /se/log",
    }
    FLAGS = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]

    def __init__(self, site: Site, dark: bool = False) -> None:
        flags = [*self.FLAGS, f"--user-data-dir={site.folder / 'profile'}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it will not start as root otherwise
        wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
        driver = site.spawn(["chromedriver", "--port=0"])
        started = re.compile(r"successfully on port (\d+)\.")
        self.port = int(eventually(lambda: started.search(driver.out.read_text()))[1])
        self.session = "/session"
        session = self.call("NewSession", capabilities={"alwaysMatch": wanted})
        self.session += "/" + session["sessionId"]
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.devtools("Emulation.setEmulatedMedia", features=[scheme])

    def call(self, command: str, **parameters: Any) -> Any:
        method, path = self.REQUESTS[command].format(**parameters).split(" ")
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        body = json.dumps(parameters) if method == "POST" else None
        connection.request(method, self.session + path, body)
        answer = connection.getresponse()
        value = json.load(answer)["value"]
        connection.close()
        assert answer.status == 200, value
        return value

    def quit(self) -> None:
        self.call("DeleteSession")

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.call("DevTools", cmd=command, params=parameters)

    def resize(self, width: int, height: int) -> None:
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width, height=height, deviceScaleFactor=1, mobile=False,
        )

    def console(self) -> list[str]:
        entries = self.call("GetLog", type="browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]


class Firefox(Browser):
    """Through Marionette, which is built into Firefox. Each message is its size, ":" and JSON."""

    PREFERENCES = {
        "marionette.port": 0,
        "network.dns.disabled": True,  # so that it reaches none of its makers' servers
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.push.connection.enabled": False,
    }

    def __init__(self, site: Site, dark: bool = False) -> None:
        profile = site.folder / "profile"
        profile.mkdir()
        scheme = {"layout.css.prefers-color-scheme.content-override": 0 if dark else 1}
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n'
            for name, value in {**self.PREFERENCES, **scheme}.items()))
        self.process = site.spawn(
            [shutil.which("firefox-esr") or "firefox", "--headless", "--marionette", "--no-remote",
             "--remote-allow-system-access", "--profile", str(profile)],
            env={**site.environment, "HOME": str(site.folder)})
        port = profile / "MarionetteActivePort"
        eventually(lambda: port.exists() and port.read_text(), 120)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()  # its greeting
        self.call("NewSession")
        self.call("SetWindowRect", width=1500, height=1000)

    def receive(self) -> Any:
        size = b""
        while (byte := self.stream.read(1)).isdigit():
            size += byte
        return json.loads(self.stream.read(int(size)))

    def call(self, command: str, **parameters: Any) -> Any:
        name = command if ":" in command else "WebDriver:" + command
        message = json.dumps([0, 0, name, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, refusal, result = self.receive()
        assert not refusal, refusal
        return result["value"] if list(result) == ["value"] else result

    def quit(self) -> None:
        self.call("Marionette:Quit")
        self.stream.close()
        self.process.wait(120)

    def run_in_browser(self, script: str, *arguments: Any) -> Any:
        self.call("Marionette:SetContext", value="chrome")
        try:
            return self.run(script, *arguments)
        finally:
            self.call("Marionette:SetContext", value="content")

    def resize(self, width: int, height: int) -> None:
        # Its window cannot be as narrow as a phone, so this resizes the page within the window.
        style = f"max-width: {width}px; max-height: {height}px"
        self.run_in_browser("gBrowser.selectedBrowser.style.cssText = arguments[0]", style)
        eventually(lambda: self.run("return [innerWidth, innerHeight]") == [width, height])

    def console(self) -> list[str]:
        return list(self.run_in_browser("""
            const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.filter(e => e.logLevel === e.error && e.sourceName?.startsWith("http"))
                      .map(e => e.message);"""))
