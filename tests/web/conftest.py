import shutil

import pytest

from tests.servers import Relay
from tests.web.categorised import STREAM, filled
from tests.web.install import running_install
from tests.web.site import HOUR, MUSEUM, NOON, alone, running_site
from tests.web.unattended import Unattended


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
    return site.watch().fill()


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
def _workerless(relay):
    with alone(f"redis://{relay.address}") as url:
        yield url


@pytest.fixture
def unattended(shared, redis_url, _workerless):
    """The same three stories, on a server that has no worker and reaches Redis through `relay`."""
    return Unattended(shared, redis_url, _workerless)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that throws, breaks its security policy or asks another server."""
    pages, faults = [], []

    def visit(url, **options):
        page = browser.new_page(
            **{"viewport": {"width": 1440, "height": 900}, "timezone_id": "UTC", "locale": "en-GB"} | options
        )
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
