"""Builds the page, runs it in headless Chromium, and has that compile every kernel variant.

Usage: python3 examples/web/test.py, after the tests, which list the variants.
Needs Rust's wasm32-unknown-unknown target, and `chromium` on the path or named by CHROMIUM.
The page is left in target/outside/site, where any web server can serve it.
"""

import functools
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parent.parent / "target"
SITE = TARGET / "outside/site"
SECONDS = 300
FLAGS = (
    "--headless --enable-unsafe-webgpu --no-first-run --disable-quic --disable-background-networking "
    "--disable-component-update --disable-sync"
)
reports: queue.Queue[str] = queue.Queue()


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        reports.put(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def build() -> None:
    where = ["--manifest-path", HERE / "Cargo.toml", "--target-dir", TARGET / "outside"]
    module = TARGET / "outside/wasm32-unknown-unknown/debug/web.wasm"
    subprocess.run(["cargo", "build", "--lib", "--target", "wasm32-unknown-unknown", *map(str, where)], check=True)
    subprocess.run(["cargo", "run", *map(str, where), "--", module, SITE], check=True)
    for file in (HERE / "index.html", TARGET / "tmp/kernels.json"):
        shutil.copy(file, SITE)


def main() -> int:
    build()
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=SITE))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # Chromium's sandbox does not start as root.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [os.environ.get("CHROMIUM", "chromium"), *FLAGS.split(), *as_root, f"--user-data-dir={profile}"]
        browser = subprocess.Popen([*command, f"http://127.0.0.1:{server.server_port}/"], stderr=subprocess.DEVNULL)
        try:
            report = reports.get(timeout=SECONDS)
        except queue.Empty:
            report = f"FAILED the page said nothing in {SECONDS} s"
        browser.terminate()
        browser.wait()
    print(report)
    return 1 if "FAILED" in report else 0


if __name__ == "__main__":
    sys.exit(main())
