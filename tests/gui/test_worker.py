import threading

from guise.gui.work.worker import Worker


def test_the_newest_request_wins_and_is_answered_on_the_windows_thread(qtbot):
    worker, begun, go, answers = Worker("test"), threading.Event(), threading.Event(), []

    def done(result):
        answers.append((result, threading.current_thread() is threading.main_thread()))

    worker.submit("slider", lambda: begun.set() or go.wait(), done)
    begun.wait()
    for position in range(5):
        worker.submit("slider", lambda position=position: position, done)
    go.set()
    qtbot.waitUntil(lambda: not worker.busy, timeout=60_000)
    worker.stop()
    assert answers == [(True, True), (4, True)]
