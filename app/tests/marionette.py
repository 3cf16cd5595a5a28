"""Drives the installed Firefox through its own protocol, as Playwright can drive only its special build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from support import program

SECONDS = 120


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession", timeouts={"implicit": SECONDS * 1000}, strictFileInteractability=False)

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, answer = self._receive()
        assert error is None, error
        return answer.get("value") if answer else None

    def find(self, selector):
        """It waits for the element to appear."""
        (id,) = self.send("FindElement", using="css selector", value=selector).values()
        return id

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=str(text))

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def _receive(self):
        digits = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def offline_firefox(profile, preferences):
    settings = {"marionette.port": 0, **preferences}
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    )
    command = [program("firefox-esr"), "--headless", "--no-remote", "--offline", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with socket.create_connection(("127.0.0.1", _port(profile)), SECONDS * 2) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


def _port(profile):
    """Firefox chooses a free one, and writes it into its profile."""
    for _ in range(SECONDS * 10):
        with suppress(FileNotFoundError, ValueError):
            return int((profile / "MarionetteActivePort").read_text())
        time.sleep(0.1)
    raise TimeoutError("Firefox did not start.")
