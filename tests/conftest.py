"""Fixtures for the tests of the built book: the site, a server for it, and a browser."""

import gc
import gzip
import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from filelock import FileLock
from installation import UV, install, installed_files, run, snapshot

pytest_plugins = ["schedule"]

SUB_PATH = "/courses/policy-gradients/"
CHROME_OPTIONS = [
    "--process-per-site",  # tabs that share a process compile Plotly and MathJax once
    "--disable-gpu",  # an emulated GPU is slower than none
    "--disable-software-rasterizer",
    # A page is closed before the slowest optimisers have paid for themselves.
    "--js-flags=--no-turbofan --no-wasm-dynamic-tiering --no-wasm-tier-up",
]

gc.set_threshold(100_000)  # SymPy's caches make each collection slow
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's programs would ignore Ctrl-C


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A folder that all the processes of a test run share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "Zoë's études"
    folder.mkdir(exist_ok=True)
    return folder


def is_free(port):
    from pgtheory.publishing.serve import free_port

    with suppress(OSError):
        return free_port(port)


def once(home, name, make):
    """Call `make` in only one process of the run, and give them all its result or its failure."""
    with FileLock(home / f"{name}.lock"):
        if not (record := home / f"{name}.json").exists():
            record.write_text("null")
            record.write_text(json.dumps({"result": make()}))
    return (json.loads(record.read_text()) or pytest.fail(f"Making the {name} failed in an earlier test."))[
        "result"
    ]


@pytest.fixture(scope="session", autouse=True)
def cache(home):
    """Keep the runs of pages out of the user's own cache. Downloads are pinned by hash, and stay shared."""
    from pgtheory.publishing import vendor

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGTHEORY_PACKAGES", str(vendor.folder()))
        patch.setenv("PGTHEORY_CACHE", os.environ.get("PGTHEORY_CACHE", str(home / "cache")))
        patch.setenv("PGTHEORY_RESULTS", str(home / "results"))
        yield


@pytest.fixture(scope="session")
def repository(home):
    once(home, "repository", lambda: snapshot(home / "dépôt local"))
    return home / "dépôt local"


@pytest.fixture(scope="session")
def wheel(home, repository):
    """The wheel, built from the source archive so that both are tested."""
    command = [*UV, "build", "--python", sys.executable, "--out-dir", home / "dist", repository]
    once(home, "wheel", lambda: run(*command, cwd=home).stdout)
    (path,) = (home / "dist").glob("*.whl")
    return path


@pytest.fixture(scope="session")
def full(home, wheel):
    """The programs of an environment that has the wheel with its book extra."""
    return Path(
        once(home, "installation", lambda: str(install(home / "full", f"pgtheory[book] @ {wheel.as_uri()}")))
    )


def share_experiments(site, home):
    """Give the tests the results of the experiments that a site's build ran."""
    from pgtheory.publishing import folders

    for path in site.glob("_python/*/pgtheory.bin"):
        with ZipFile(BytesIO(gzip.decompress(path.read_bytes()))) as archive:
            for name in archive.namelist():
                if name.startswith("results/"):
                    folders.replace(home / name, archive.read(name))


@pytest.fixture(scope="session")
def built(home, full):
    """The one build of the whole book, by the installed package, with what it printed and its options."""

    def build():
        folder = home / "le café du livre"
        folder.mkdir()
        (folder / "notes.txt").write_text("mine")
        # Below the ports that the system hands out, so that this one is still free when a test serves it.
        port = next(filter(is_free, range(18700, 18800)))
        url, seed, before = f"http://127.0.0.1:{port}", 8, installed_files(full)
        output = run(
            full / "pgtheory", "book", folder.name, "--url", url, "--seed", str(seed), cwd=home
        ).stdout
        same = installed_files(full) == before
        share_experiments(folder, home)
        return {
            "folder": str(folder),
            "url": url,
            "seed": seed,
            "output": output,
            "installation unchanged": same,
        }

    return once(home, "site", build)


@pytest.fixture(scope="session")
def site(request):
    """The folder of the built book: the one named by PGTHEORY_SITE, or a fresh build."""
    folder = os.environ.get("PGTHEORY_SITE") or request.getfixturevalue("built")["folder"]
    return Path(folder).resolve(strict=True)


class SubPathHandler(SimpleHTTPRequestHandler):
    """Serve a folder under SUB_PATH only, so that a link from the server's root is not found."""

    def send_head(self):
        if not self.path.startswith(SUB_PATH):
            return self.send_error(404)
        self.path = self.path[len(SUB_PATH) - 1 :]
        return super().send_head()

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site_url(site):
    """The address of the site on loopback, under a sub-path. It ends with a slash."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SubPathHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@pytest.fixture(scope="session")
def chrome():
    """The path of Chromium or Chrome. Without one a test is skipped, or fails under CI=true."""
    from pgtheory.publishing.chrome import find_chrome

    try:
        return find_chrome()
    except FileNotFoundError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def browser(chrome):
    """A headless browser, driven by Playwright. Chromium's shell has the same engine, and costs less."""
    from playwright.sync_api import sync_playwright

    shell = "PGTHEORY_CHROME" not in os.environ and shutil.which("chromium-headless-shell")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shell or chrome, args=CHROME_OPTIONS) as browser,
    ):
        yield browser
