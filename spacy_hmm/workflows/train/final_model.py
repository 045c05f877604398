"""Two hooks that make `spacy train` score the model that it ends with.

spaCy evaluates every `eval_frequency` steps, from step 0. A training that ends in between keeps an
older model as `model-best`, and a short one the untrained model. Only the logger learns where the
models go, and only `before_to_disk` sees the averaged weights, so it takes both.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.util import registry, resolve_dot_names

# For a training that ended between evaluations: the last one's report, and where to print.
_unscored: WeakKeyDictionary[Language, tuple[dict[str, Any], IO]] = WeakKeyDictionary()


@registry.loggers("spacy_hmm.ConsoleLogger.v1")
def make_logger(progress_bar: bool = False) -> Callable:
    """Return spaCy's console logger, which also tells `keep_final_if_best` when to act."""

    def start(nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr) -> tuple:
        make_console = registry.loggers.get("spacy.ConsoleLogger.v2")
        log, finish = make_console(progress_bar=progress_bar)(nlp, stdout, stderr)
        report: dict[str, Any] = {}
        is_scored = True

        def log_step(info: dict[str, Any] | None) -> None:
            nonlocal is_scored
            is_scored = info is not None
            report.update(info or {})
            log(info)

        def finalize() -> None:
            finish()
            if not is_scored and "output_path" in report and sys.exc_info()[0] is None:
                _unscored[nlp] = report, stdout

        return log_step, finalize

    return start


@registry.callbacks("spacy_hmm.keep_final_if_best.v1")
def make_keep_final_if_best() -> Callable[[Language], Language]:
    """Return a `before_to_disk` that saves the final model as `model-best` if it scores best."""
    return _keep_final_if_best


def _keep_final_if_best(nlp: Language) -> Language:
    from spacy.training.loop import DIR_MODEL_BEST, create_evaluation_callback, update_meta

    if nlp not in _unscored:
        return nlp
    report, stdout = _unscored.pop(nlp)
    config = nlp.config.interpolate()
    training = config["training"]
    (dev,) = resolve_dot_names(config, [training["dev_corpus"]])
    score, scores = create_evaluation_callback(nlp, dev, training["score_weights"])()
    update_meta(training, nlp, {"other_scores": scores, "losses": {}})
    is_best = score >= max(report["checkpoints"])[0]
    print(f"The final model scores {score:.2f}{', the best' if is_best else ''}.", file=stdout)
    if is_best:
        best = Path(report["output_path"]).with_name(DIR_MODEL_BEST)
        shutil.rmtree(best)
        nlp.to_disk(best)
    return nlp
