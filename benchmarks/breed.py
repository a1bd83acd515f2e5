"""Time `amble breed` from a click until all nine children are moving. Run it when idle.

python -m benchmarks.breed [ENCODING ...]
"""

import subprocess
import sys
import tempfile
import time
from statistics import median

import psutil
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.conftest import AMBLE, headless_chromium

CLICKS = 9
PLAYING = "return document.querySelectorAll('.litter canvas.playing').length == 9"
CAPTIONED = "return [...document.querySelectorAll('.caption')].every(each => each.textContent)"


def clicks(browser, url: str, server: psutil.Process):
    """For each: seconds until they move, the server's CPU seconds by then, seconds to the end."""
    wait = WebDriverWait(browser, 300, 0.02, [WebDriverException])
    browser.get(url)
    wait.until(lambda _: browser.execute_script(CAPTIONED))
    for place in range(1, CLICKS + 1):
        button, title = browser.find_element(By.ID, f"breed-{place}"), f"Litter {place + 1} "
        began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        button.click()
        wait.until(
            lambda _, title=title: title in browser.title and browser.execute_script(PLAYING)
        )
        moving, cpu = time.perf_counter() - began, sum(server.cpu_times()[:2]) - cpu
        wait.until(lambda _: browser.execute_script(CAPTIONED))
        yield moving, cpu, time.perf_counter() - began


def main() -> None:
    print(
        "| Encoding | All moving, median | Slowest | Server's CPU time | Whole clips and scores |"
    )
    print("| --- | --- | --- | --- | --- |")
    for encoding in sys.argv[1:] or ("cppn", "direct", "sims"):
        with tempfile.TemporaryDirectory() as folder, headless_chromium() as browser:
            browser.set_window_size(1366, 850)
            command = [*AMBLE, "breed", "--encoding", encoding, "--no-browser", "--out", folder]
            with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    rows = list(clicks(browser, server.stdout.readline().strip(), server))
                finally:
                    server.terminate()
        moving, cpu, whole = zip(*rows, strict=True)
        figures = median(moving), max(moving), median(cpu), median(whole)
        print(f"| `{encoding}` | {' | '.join(f'{each:.1f} s' for each in figures)} |", flush=True)


if __name__ == "__main__":
    main()
