"""One headless Chromium, driven through its DevTools pipe."""

import base64
import json
import os
import select
import subprocess

from harness import PATIENCE, wait_for

DESKTOP, PHONE = (1200, 800), (375, 667)


class Browser:
    def __init__(self, program, profile):
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()
        self.unread, self.calls, self.session = b"", 0, {}
        # Chromium reads descriptor 3 and writes descriptor 4.
        self.process = subprocess.Popen([
            "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program,
            "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
            "--no-first-run", "--disable-background-networking", "--disable-component-update",
            "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={profile}",
        ], stdin=commands, stdout=replies, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                assert select.select([self.replies], [], [], 3 * PATIENCE)[0], method
                more = os.read(self.replies, 1 << 20)
                assert more, "Chromium has ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            reply = json.loads(text)
            if reply.get("id") == self.calls:
                assert "error" not in reply, reply
                return reply["result"]

    def close(self):
        os.close(self.commands)
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            os.close(self.replies)

    def run(self, script):
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def resize(self, size):
        self.call("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                  deviceScaleFactor=1, mobile=False)

    def open(self, address, size=DESKTOP):
        self.resize(size)
        self.run("window.old = true")
        self.call("Page.navigate", url=address)
        wait_for(lambda: self.run("!window.old && document.readyState == 'complete'"), address)

    def each(self, selector, expression):
        """The expression for each element `e` that matches."""
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})]"
                        f".map((e) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def first_screen(self, selector):
        """The texts of those elements that show whole without scrolling."""
        boxes = self.each(selector, "[e.textContent, e.getBoundingClientRect().toJSON()]")
        width, height = self.run("[innerWidth, innerHeight]")
        return [text for text, box in boxes if box["width"] and box["left"] >= 0 and
                box["top"] >= 0 and box["right"] <= width and box["bottom"] <= height]

    def fits(self):
        """Whether the page needs no scrolling sideways."""
        return self.run("(({scrollWidth, clientWidth}) => scrollWidth <= clientWidth)"
                        "(document.documentElement)")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
