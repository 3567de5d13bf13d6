"""The views that the server holds open, and the exports that are written from them."""

import asyncio
import itertools
import threading
from dataclasses import replace

import numpy as np

from streamclust.config import Settings
from streamclust.store.models import WorkerModels
from streamclust.text.tone_model import ToneModel
from streamclust.web import exporting
from streamclust.web.open_views import OpenViews
from streamclust.web.snapshot import Listing, Snapshot, Wanted
from tests.service.bench import Bench
from tests.web.site import MUSEUM

EVERYTHING = (Wanted(), Listing())


def views_of(site, **settings):
    return OpenViews(lambda: site.redis.client, Settings(**settings))


def test_views_are_held_within_a_bound_of_bytes(site, shared, watch):
    watch.post(MUSEUM, 4000).settle()

    async def held_after_asking(views):
        for one in (shared, watch):
            assert (await views.ask(one.name, Snapshot.stories, *EVERYTHING)).matched == one.sent
        return list(views._open)

    assert asyncio.run(held_after_asking(views_of(site))) == [shared.name, watch.name]
    assert asyncio.run(held_after_asking(views_of(site, view_megabytes=1))) == [watch.name]


def test_an_export_is_of_one_commit_however_long_it_takes(site, watch):
    views = views_of(site)

    def write(out, snapshot, pace):
        watch.post(MUSEUM, 5).settle()
        assert asyncio.run(views.ask(watch.name, Snapshot.stories, *EVERYTHING)).matched == 31
        page, rows = snapshot.rows(Wanted())
        assert len(list(pace(rows))) == 26
        return page

    file, page = asyncio.run(exporting.export(views, watch.name, write, lambda: asyncio.sleep(0, False)))
    file.close()
    assert page.matched == 26


def test_abandoned_exports_stop_and_those_still_queued_never_begin(site, shared):
    views, begun, ended = views_of(site), [], threading.Semaphore(0)

    def endless(out, snapshot, pace):
        begun.append(out)
        try:
            for _ in pace(itertools.count()):
                pass
        finally:
            ended.release()

    async def scene():
        left = asyncio.Event()
        exports = [
            asyncio.create_task(
                exporting.export(views, shared.name, endless, lambda: asyncio.sleep(0, left.is_set()))
            )
            for _ in range(12)
        ]
        while len(begun) < exporting.AT_ONCE:
            await asyncio.sleep(0.01)
        assert (await views.ask(shared.name, Snapshot.stories, *EVERYTHING)).matched == 26
        left.set()
        return await asyncio.gather(*exports)

    assert asyncio.run(scene()) == [None] * 12
    assert all(ended.acquire(timeout=30) for _ in begun)
    assert len(begun) < 12


def test_views_follow_a_change_of_the_workers_tone_model(redis_client, redis_settings, tmp_path):
    gloomy, bench = tmp_path / "gloomy.tone", Bench(redis_client, redis_settings)
    replace(ToneModel.load(), leanings=np.array([[0, 99]] * 2, np.float32)).save(gloomy)
    bench.subscribe()
    bench.send([{"text": MUSEUM}])
    with bench.working():
        bench.counts(1)
    views = OpenViews(lambda: redis_client, redis_settings)
    assert views.copy("all").view.selected().totals().tone.negative == 0
    WorkerModels(Settings(tone_model=str(gloomy))).publish(redis_client)
    assert views.copy("all").view.selected().totals().tone.negative == 1
