"""One interface to a tab of Chromium, through Playwright, or of Firefox, through WebDriver BiDi.

Playwright drives only its own build of Firefox.
"""

import base64
import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

TIMEOUT_SECONDS = 20
_WEBDRIVER_KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
_FIND_ELEMENTS = """(selector, text) => [...document.querySelectorAll(selector)]
    .filter((element) => element.textContent.startsWith(text))"""


class Tab:
    """The operations that build on a subclass's `evaluate` and `perform_gesture`."""

    def wait_until(self, expression, expected=True):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (actual := self.evaluate(expression)) != expected:
            assert time.monotonic() < deadline, f"{expression} is {actual!r}, not {expected!r}"
            time.sleep(0.02)

    def get_text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def wait_for_text(self, selector, expected):
        text = f"(document.querySelector({json.dumps(selector)})?.textContent ?? '')"
        expected = json.dumps(expected)
        self.wait_until(f"{text}.includes({expected}) || {text}")

    def locate_center(self, selector, text="", index=0):
        """Return the center of an element whose text starts with `text`, once it is enabled."""
        element = f"({_FIND_ELEMENTS})({json.dumps(selector)}, {json.dumps(text)})[{index}]"
        self.wait_until(f"Boolean({element}) && {element}.ariaDisabled !== 'true'")
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.evaluate(f"{element}.getClientRects()[0].toJSON()")
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def click_element(self, selector, text="", pointer="mouse"):
        self.perform_gesture([self.locate_center(selector, text)], pointer)


class ChromiumTab(Tab):
    def __init__(self, context):
        self._page = context.new_page()
        self._session = context.new_cdp_session(self._page)

    def load_url(self, url):
        self._page.goto(url)

    def reload_page(self):
        self._page.reload()

    def evaluate(self, expression):
        return self._page.evaluate(expression)

    def press_keys(self, *combinations):
        for combination in combinations:
            self._page.keyboard.press(combination)

    def perform_gesture(self, points, pointer="mouse", click_count=1):
        """Press at the first point, move through the others and release, `click_count` times."""
        if pointer == "touch":
            for index, (x, y) in enumerate(points):
                event = {"type": "touchMove" if index else "touchStart"}
                self._session.send(
                    "Input.dispatchTouchEvent", event | {"touchPoints": [{"x": x, "y": y}]}
                )
            self._session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return
        mouse = self._page.mouse
        mouse.move(*points[0])
        for click_number in range(1, click_count + 1):
            time.sleep(0.1 if click_number > 1 else 0)
            mouse.down(click_count=click_number)
            for point in points[1:]:
                mouse.move(*point)
            mouse.up(click_count=click_number)

    def emulate_dark_phone(self):
        self._page.set_viewport_size({"width": 390, "height": 800})
        self._page.emulate_media(color_scheme="dark")

    def save_screenshot(self, path):
        self._page.screenshot(path=path)

    def close(self):
        self._page.close()


class FirefoxTab(Tab):
    def __init__(self, send_command):
        self._send_command = send_command
        self._context = send_command("browsingContext.create", type="tab")["context"]

    def _send(self, method, **parameters):
        return self._send_command(method, context=self._context, **parameters)

    def _perform_actions(self, **source):
        self._send("browsingContext.activate")
        self._send("input.performActions", actions=[source])

    def load_url(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete")

    def reload_page(self):
        self._send("browsingContext.reload", wait="complete")

    def evaluate(self, expression):
        response = self._send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def press_keys(self, *combinations):
        actions = []
        for combination in combinations:
            keys = [_WEBDRIVER_KEYS.get(name, name) for name in combination.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._perform_actions(type="key", id="keyboard", actions=actions)

    def perform_gesture(self, points, pointer="mouse", click_count=1):
        """Press at the first point, move through the others and release, `click_count` times."""
        first_move, *moves = ({"type": "pointerMove", "x": x, "y": y} for x, y in points)
        click = [{"type": "pointerDown", "button": 0}, *moves, {"type": "pointerUp", "button": 0}]
        repetitions = [{"type": "pause", "duration": 100}, *click] * (click_count - 1)
        self._perform_actions(
            type="pointer",
            id=pointer,
            parameters={"pointerType": pointer},
            actions=[first_move, *click, *repetitions],
        )
        self._send("input.releaseActions")  # resets the click count

    def emulate_dark_phone(self):
        self._send("browsingContext.setViewport", viewport={"width": 390, "height": 800})
        # Firefox has no command that emulates `prefers-color-scheme`.
        self.evaluate("document.documentElement.style.colorScheme = 'dark'")

    def save_screenshot(self, path):
        path.write_bytes(base64.b64decode(self._send("browsingContext.captureScreenshot")["data"]))

    def close(self):
        self._send("browsingContext.close")


@contextmanager
def launch_firefox(executable, profile_directory):
    """Start Firefox without name resolution, and yield a function that sends a BiDi command."""
    preferences = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(profile_directory),
        "browser.download.alwaysOpenPanel": False,
    }
    (profile_directory / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    command = [executable, "--headless", "--no-remote", "--remote-debugging-port=0"]
    log_path = profile_directory / "stderr.log"
    with log_path.open("w") as log:
        process = subprocess.Popen([*command, "--profile", profile_directory], stderr=log)
    try:
        deadline = time.monotonic() + 3 * TIMEOUT_SECONDS
        while not (address := re.search(r"(ws://\S+)\n", log_path.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log_path.read_text()
            time.sleep(0.1)
        with connect(f"{address[1]}/session", max_size=None, proxy=None) as websocket:
            command_ids = count()

            def send_command(method, **parameters):
                message = {"id": next(command_ids), "method": method, "params": parameters}
                websocket.send(json.dumps(message))
                response = json.loads(websocket.recv(3 * TIMEOUT_SECONDS))
                assert response["type"] == "success", response
                return response["result"]

            send_command("session.new", capabilities={})
            yield send_command
    finally:
        process.terminate()
        process.wait()
