"""What every worker keeps of a subscription that it holds."""

from streamclust.service.position import Position
from streamclust.store.reader import WorkerReport
from streamclust.store.subscriptions import Subscription


class HeldSubscription:
    """A subscription while a worker holds it. Reading moves its `position`, and only the job sets the rest.

    Attributes:
        report: The last report that Redis accepted.
        deposed: Its commits are refused, so the worker must drop it and take it up afresh.
        waiting: The Unix time since which it has had work waiting for its turn.
    """

    def __init__(self, subscription: Subscription, position: Position) -> None:
        self.subscription, self.position = subscription, position
        self.report: WorkerReport | None = None
        self.waiting: float | None = None
        self.deposed = False
