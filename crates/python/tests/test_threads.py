"""Threads, and Ctrl-C."""

import concurrent.futures
import itertools
import signal
import threading

import numpy as np
import pytest
from bloomlab import Filter


@pytest.mark.parametrize("variant", ["split-block", "scalable", "quotient"])
def test_threads_that_share_a_filter_lose_no_key(variant):
    ids = np.arange(900_000)
    shared = Filter(1_000 if variant == "scalable" else len(ids), variant=variant)
    jobs = [
        lambda: [shared.update(part) for part in np.split(ids[:400_000], 40)],
        lambda: shared.update(ids[400_000:700_000]),
        lambda: shared.update(range(700_000, 800_000)),
        lambda: [shared.add(key) for key in range(800_000, 900_000)],
        lambda: [(shared.contains(ids[:9_999]), shared.copy()) for _ in range(20)],
    ]
    with concurrent.futures.ThreadPoolExecutor(len(jobs)) as pool:
        for job in [pool.submit(job) for job in jobs]:
            job.result()
    assert shared.contains(ids).all()


def test_an_iterator_may_use_the_filter_that_it_feeds():
    seen = Filter(100_000, 1e-9)
    seen.update(key for key in range(50_000) if key not in seen)
    assert 49_999 in seen


@pytest.mark.parametrize(
    "keys", [itertools.repeat(1), np.broadcast_to(np.int64(1), 10**15)], ids=type
)
def test_ctrl_c_stops_an_endless_call(keys):
    # A job in the background starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    seen = Filter(10)

    def interrupt():
        while 1 not in seen:
            pass
        signal.raise_signal(signal.SIGINT)

    # That thread can run only if the call lets go of the interpreter.
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        seen.update(keys)


def test_threads_that_add_one_key_at_a_time_lose_none():
    shared = Filter(400_000, variant="split-block")

    def add(keys):
        return [shared.add(key) for key in keys]

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(add, [range(200_000), range(200_000, 400_000)]))
    assert shared == Filter.from_keys(range(400_000), variant="split-block")
