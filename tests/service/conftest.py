import pytest

from tests.service.bench import Bench


@pytest.fixture
def bench(redis_client, redis_settings):
    bench = Bench(redis_client, redis_settings)
    bench.subscribe()
    return bench
