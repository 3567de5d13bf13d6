import shutil
from contextlib import suppress

import httpx
import pytest

from streamclust.store import subscriptions
from streamclust.store.subscriptions import UnknownSubscription
from tests.servers import Relay
from tests.web.categorised import STREAM, filled
from tests.web.install import running_install
from tests.web.site import HOUR, MUSEUM, NOON, TOKEN, alone, running_site
from tests.web.unattended import Unattended

_PATIENCE = 120_000  # milliseconds, since the machine may be busy with other tests
_USUAL_BROWSER = {
    "viewport": {"width": 1440, "height": 900},
    "timezone_id": "UTC",
    "locale": "en-GB",
    "reduced_motion": "reduce",  # a click waits for its target to stop moving
}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(scope="session")
def _install(tmp_path_factory):
    with running_install(tmp_path_factory.mktemp("install")) as install:
        yield install


@pytest.fixture
def install(_install):
    """As under `up`, with no subscription."""
    yield _install
    _install.unsubscribe_all()


@pytest.fixture
def watch(site):
    """A subscription with three stories, for a test that changes it."""
    watch = site.watch().fill()
    yield watch
    with suppress(UnknownSubscription):  # or the worker would follow it until the last test
        subscriptions.remove(site.redis.client, watch.name)


@pytest.fixture(scope="session")
def shared(site):
    """The same, for tests that only read."""
    return site.watch("Банк & Co").fill()


@pytest.fixture(scope="session")
def airline(site):
    """A subscription with categories, for tests that only read."""
    return filled(site, STREAM, "Otter Air")


@pytest.fixture(scope="session")
def rival(site):
    """It has no categories, and began a week later."""
    return filled(site, STREAM[120::2], "Heron & Co", ())


@pytest.fixture(scope="session")
def aged(site):
    """Those three stories have ended, and 40 messages came two months later."""
    return site.watch().fill().post(MUSEUM, 40, NOON + 60 * 24 * HOUR).settle()


@pytest.fixture(scope="session")
def relay(redis_server):
    with Relay(redis_server.port) as relay:
        yield relay


@pytest.fixture(scope="session")
def workerless(relay):
    """The address of a server that has no worker, and reaches the shared Redis through `relay`."""
    with alone(f"redis://{relay.address}") as url:
        yield url


@pytest.fixture(scope="session")
def locked(site):
    """The address of a second server for the site, which asks for `TOKEN`."""
    with alone(site.redis.url, token=TOKEN) as url:
        httpx.get(f"{url}/healthz", timeout=60)
        yield url


@pytest.fixture
def line(site):
    """A way to the site's server that can be cut."""
    with Relay(int(site.url.rpartition(":")[2])) as relay:
        yield relay


@pytest.fixture
def unattended(shared, redis_url, workerless):
    """The same three stories, on the `workerless` server."""
    return Unattended(shared, redis_url, workerless)


@pytest.fixture(scope="module")
def browser():
    """One for each module, since no other test can call `asyncio.run` while Playwright is running."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    playwright.expect.set_options(timeout=_PATIENCE)
    with playwright.sync_playwright() as driver:
        # With no graphics card, Chromium would emulate one, at a cost that starves the other tests.
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that throws, breaks its security policy or asks another server."""
    pages, faults = [], []

    def visit(url, **options):
        page = browser.new_page(**_USUAL_BROWSER | options)
        page.set_default_timeout(_PATIENCE)
        own = "/".join(url.split("/")[:3])
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: own in request.url or faults.append(request.url))
        pages.append(page)
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults
