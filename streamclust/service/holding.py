"""What every worker keeps of a subscription that it holds."""

from streamclust.service.position import Position
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import Subscription


class HeldSubscription:
    """A subscription while a worker holds it. Its `position` keeps itself, and only its job writes the rest.

    Attributes:
        report: The last that Redis took, and `deposed` whether Redis will take no more.
        waiting: Since when it has had something for its next turn, in Unix seconds.
    """

    def __init__(self, subscription: Subscription, position: Position) -> None:
        self.subscription, self.position = subscription, position
        self.report: WorkerReport | None = None
        self.waiting: float | None = None
        self.deposed = False
