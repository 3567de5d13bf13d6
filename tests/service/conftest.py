import pytest

from tests.service.bench import Bench, StreamBench


@pytest.fixture
def bench(request, redis_client, redis_settings, tmp_path):
    if getattr(request, "param", None) == "stream":
        bench = StreamBench(redis_client, redis_settings, tmp_path)
    else:
        bench = Bench(redis_client, redis_settings)
    bench.subscribe()
    return bench
