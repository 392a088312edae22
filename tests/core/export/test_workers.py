import functools
import os
import signal
import stat
import threading

import pytest

from guise.core.export.workers import Staffing, Workers

GB = 2**30
PORTRAIT, PHONE, HUGE = 500_000, 12_000_000, 200_000_000


@pytest.mark.parametrize(
    ("photos", "asked", "free", "expected"),
    [
        ([PORTRAIT], None, 32, Staffing(1, processes=False)),
        ([PORTRAIT] * 5, None, 32, Staffing(2, processes=False)),
        ([PORTRAIT] * 200, None, 32, Staffing(8, processes=True)),
        ([PHONE] * 200, None, 3, Staffing(3, processes=True)),
        ([HUGE] * 200, None, 6, Staffing(1, processes=False)),
        ([PORTRAIT] * 3, 16, 32, Staffing(3, processes=True)),
        ([PORTRAIT] * 200, 1, 32, Staffing(1, processes=False)),
        ([], None, 32, Staffing(1, processes=False)),
    ],
)
def test_workers_go_by_the_work_the_cores_and_the_memory(photos, asked, free, expected):
    assert Staffing.for_photos(photos, asked=asked, cores=8, free_bytes=free * GB) == expected


def test_work_is_taken_as_it_is_needed_and_stops_on_cancel():
    cancel, items, results = threading.Event(), iter(range(1000)), []
    with Workers([PORTRAIT] * 2) as workers:
        for result in workers.map(str, items, crashed=repr, cancel=cancel):
            results.append(result)
            cancel.set()
    assert results == [str(number) for number in range(len(results))]
    assert 1 <= len(results) <= next(items) <= 16


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_an_item_that_kills_its_process_fails_alone():
    harmless, fatal = signal.SIGWINCH, signal.SIGKILL
    items = [harmless] * 3 + [fatal] + [harmless] * 10
    with Workers([PORTRAIT] * 2, asked=2) as workers:
        results = workers.map(
            signal.raise_signal, items, crashed=lambda _: "crashed", cancel=threading.Event()
        )
        assert list(results) == [None] * 3 + ["crashed"] + [None] * 10


def test_processes_share_the_cores_between_them(monkeypatch):
    monkeypatch.setattr("guise.core.export.workers.usable_cores", lambda: 6)
    with Workers([PORTRAIT] * 2, asked=2) as workers:
        read = functools.partial(os.getenv, default="unset")
        assert list(workers.map(read, ["OMP_NUM_THREADS"], crashed=repr, cancel=threading.Event())) == ["3"]


def test_a_worker_does_not_wait_on_standard_input():
    """On Windows, numpy would then never finish loading."""
    with Workers([PORTRAIT] * 2, asked=2) as workers:
        (status,) = workers.map(os.fstat, [0], crashed=repr)
    assert not stat.S_ISFIFO(status.st_mode)
