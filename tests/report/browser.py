"""Drives headless Chromium over its debugging pipe, on local files alone."""

import base64
import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

PATIENCE_S = 60
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-extensions",
    # No name resolves and no proxy is asked, so the browser reaches nothing.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
]
# Chromium reads commands from descriptor 3, and answers on 4.
WITH_PIPES = 'exec "$@" 3<&0 4>&1 0</dev/null 1>&2'


class Browser:
    def __init__(self, program: str, folder: Path) -> None:
        # Chromium does not start as root with its sandbox.
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._log = folder / "chromium.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [
                    "sh",
                    "-c",
                    WITH_PIPES,
                    "sh",
                    program,
                    *FLAGS,
                    *as_root,
                    f"--user-data-dir={folder / 'profile'}",
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        self._events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self._session = {}
        try:
            self._send("Browser.close", {})
            self._process.communicate(timeout=PATIENCE_S)
        finally:
            self._process.kill()

    def _send(self, method: str, params: dict[str, Any]) -> None:
        assert self._process.stdin
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")

    def _receive(self) -> Any:
        pipe = self._process.stdout
        assert pipe
        while b"\0" not in self._unread:
            more = pipe.read(1 << 20) if select.select([pipe], [], [], PATIENCE_S)[0] else b""
            if not more:
                raise RuntimeError(f"Chromium gave no answer:\n{self._log.read_text()}")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self._send(method, params)
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def events(self, method: str) -> list[Any]:
        """Those since the page was opened."""
        return [event["params"] for event in self._events if event["method"] == method]

    def errors(self) -> list[Any]:
        """Exceptions, and all else that reached the console, such as a policy's refusals."""
        self.evaluate("0")
        methods = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [event for method in methods for event in self.events(method)]

    def resize(self, width: int, height: int = 900) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def prefer(self, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def open(self, page: Path) -> None:
        self.evaluate("0")
        self._events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.events("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def each(self, selector: str, expression: str) -> list[Any]:
        """The expression's value for each element, which it knows as `e`."""
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"[...{found}].map(e => {expression})"))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "e.textContent")

    def point(self, selector: str, kind: str, **button: Any) -> None:
        """A mouse event at the middle of the one element that the selector finds."""
        [[x, y]] = self.each(
            selector,
            "{e.scrollIntoView({block: 'nearest'}); const box = e.getBoundingClientRect();"
            " return [box.x + box.width / 2, box.y + box.height / 2]}",
        )
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **button)

    def click(self, selector: str) -> None:
        self.point(selector, "mousePressed", button="left", clickCount=1)
        self.point(selector, "mouseReleased", button="left", clickCount=1)

    def type(self, selector: str, text: str) -> None:
        self.each(selector, "{e.focus(); e.select()}")
        self.call("Input.insertText", text=text)

    def choose(self, selector: str, text: str) -> None:
        index = self.texts(f"{selector} option").index(text)
        self.each(selector, f"{{e.selectedIndex = {index}; e.dispatchEvent(new Event('change'))}}")

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
