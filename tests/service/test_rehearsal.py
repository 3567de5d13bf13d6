"""What a worker runs before it takes any work."""

from streamclust.service.rehearsal import rehearse
from tests.engine.streams import analyzer


def test_it_raises_an_alert_and_so_compiles_the_look_at_a_burst():
    assert rehearse(analyzer()).alerts
