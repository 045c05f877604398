"""Spread a stream of jobs over processes, keeping their order and only a few in memory.

Each worker has a pipe of its own and one job at a time, so it can be ended at any moment. The
standard library's pools share their queues, and can hang if a worker dies while using one.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from spacy.language import Language

MAX_WORKERS = 61  # all that Windows allows
LASTING_STRINGS = 50_000

Job = TypeVar("Job")
Result = TypeVar("Result")
MakeWork = Callable[[], Callable[[Job], Result]]


def map_in_order(
    work: Callable[[Job], Result],
    make_work: MakeWork[Job, Result],
    jobs: Iterable[Job],
    workers: int,
) -> Generator[Result, None, None]:
    """Yield the result of `work` for each job. Each worker process makes its own by `make_work`."""
    if workers == 1:
        yield from map(work, jobs)
        return
    with ExitStack() as stack:
        idle = [stack.enter_context(closing(_Worker(make_work))) for _ in range(workers)]
        busy: deque[_Worker] = deque()
        for job in jobs:
            if idle and not (busy and busy[0].pipe.poll()):
                busy.append(idle.pop())
                busy[-1].send(job)
            else:
                result = busy[0].receive()
                busy[0].send(job)  # first, so that it works while the caller uses the result
                busy.rotate(-1)
                yield result
        for worker in busy:
            yield worker.receive()


class VocabLimit:
    """Keeps a pipeline's vocabulary from growing without end over a stream of text."""

    def __init__(self, nlp: Language) -> None:
        self._nlp, self._most = nlp, len(nlp.vocab.strings) + LASTING_STRINGS

    def zone(self) -> AbstractContextManager:
        """The context for one batch. The first have no zone, where a tokenizer caches nothing."""
        is_full = len(self._nlp.vocab.strings) > self._most
        return self._nlp.memory_zone() if is_full else nullcontext()


class _Worker:
    def __init__(self, make_work: MakeWork) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(make_work, theirs), daemon=True)
        with theirs:  # once it is closed here, the worker's death ends the pipe
            self.process.start()

    def send(self, job: Any) -> None:
        with _explaining_death():
            self.pipe.send(job)

    def receive(self) -> Any:
        with _explaining_death():
            result, trace = self.pipe.recv()
        if trace:
            raise result from RuntimeError(f"in a worker process:\n{trace}")
        return result

    def close(self) -> None:
        self.process.terminate()
        self.process.join()
        self.pipe.close()


@contextmanager
def _explaining_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise OSError("a worker process was killed, perhaps for lack of memory.") from error


def _serve(make_work: MakeWork, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends its workers
    # A forked worker shares its parent's memory, of which a garbage collection would make a copy.
    gc.freeze()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    work = None
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            job = pipe.recv()
            try:
                work = work or make_work()
                answer = work(job), ""
            except Exception as error:
                answer = error, traceback.format_exc()
            pipe.send(answer)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
