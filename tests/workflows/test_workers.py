"""Jobs and results here are larger than a pipe's buffer, so that a write can be left half done."""

import multiprocessing
from contextlib import closing
from itertools import repeat

import pytest
from jobs import make_shout, shout

from spacy_hmm.workflows.workers import map_in_order

LONG = "x" * 10**6


def shouted(texts):
    return map_in_order(shout, make_shout, texts, workers=2)


def test_results_keep_the_order_of_the_jobs():
    texts = [f"{n}{LONG[: n % 3 * 10**5]}" for n in range(20)]
    assert list(shouted(texts)) == list(map(shout, texts))


def test_stopping_early_ends_the_workers():
    before = set(multiprocessing.active_children())
    with closing(shouted(repeat(LONG))) as results:
        assert next(results) == LONG.upper()
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize(
    ("job", "error", "message"), [("fail", ValueError, "no such word"), ("die", OSError, "killed")]
)
def test_a_failure_is_raised_after_the_results_before_it(job, error, message):
    results = shouted(["a", job, LONG, LONG, LONG])
    assert next(results) == "A"
    with pytest.raises(error, match=message):
        next(results)
