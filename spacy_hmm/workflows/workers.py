"""Spread a stream of jobs over processes, keeping their order and only a few in memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_work: Callable[[Any], Any]


def map_in_order(
    work: Callable[[Job], Result],
    make_work: Callable[[], Callable[[Job], Result]],
    jobs: Iterable[Job],
    workers: int,
) -> Generator[Result, None, None]:
    """Yield the result of `work` for each job. Each worker process makes its own by `make_work`."""
    if workers == 1:
        yield from map(work, jobs)
        return
    pending: deque[Future[Result]] = deque()
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(make_work,))
    try:
        for job in jobs:
            pending.append(pool.submit(_run, job))
            while pending and (len(pending) > 2 * workers or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BaseException as error:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        if isinstance(error, BrokenProcessPool):
            raise OSError("a worker process was killed, perhaps for lack of memory.") from error
        raise
    finally:
        pool.shutdown()


def _start_worker(make_work: Callable[[], Callable[[Any], Any]]) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _work = make_work()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Any) -> Any:
    return _work(job)
