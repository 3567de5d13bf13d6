import multiprocessing
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamclust.system.time_limit import call_within


def test_results_and_errors_come_back_from_one_child():
    child = call_within(5, os.getpid)
    with pytest.raises(ValueError, match="ferry"):
        call_within(5, int, "ferry")
    assert call_within(5, os.getpid) == child != os.getpid()


def test_an_endless_call_is_ended_and_the_next_one_works():
    with pytest.raises(TimeoutError):
        call_within(0.05, re.match, "(a+)+b", "a" * 100)
    assert call_within(5, int, "7") == 7


def test_waiting_takes_no_processor_time():
    assert call_within(0.1, time.sleep, 0.3) is None


def test_a_child_that_is_killed_in_a_call_is_told_from_a_slow_one():
    with pytest.raises(ChildProcessError):
        call_within(5, signal.raise_signal, signal.SIGKILL)


def test_a_child_that_is_killed_between_calls_costs_none():
    os.kill(child := call_within(5, os.getpid), signal.SIGKILL)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    assert call_within(5, os.getpid) != child


def test_each_thread_gets_its_own_answer():
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda n: call_within(5, abs, -n), range(200))) == list(range(200))


def test_a_fork_does_not_share_a_child():
    child = call_within(5, os.getpid)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(call_within, (5, os.getpid)) != child
    assert call_within(5, os.getpid) == child
