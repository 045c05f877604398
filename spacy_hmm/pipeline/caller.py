"""Finding the pipeline that is at work on a component or a tokenizer.

spaCy tells a component nothing when it is sourced into another pipeline, nor a tokenizer when it is
assigned to one. But it does call them, so the pipeline is on the stack.
"""

import inspect
from collections.abc import Callable
from typing import Any

from spacy.language import Language


def pipeline_calling(method: Callable[..., Any]) -> Language | None:
    """Return the pipeline whose `method`, such as `Language.to_disk`, this thread is inside."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not method.__code__:
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


def name_in_config(tokenizer: object, name: str) -> None:
    """If a pipeline is saving this tokenizer, have its config name the factory that can open it.

    After `nlp.tokenizer = ...` the config still names the earlier one. A user's own factory stays.
    """
    nlp = pipeline_calling(Language.to_disk)
    if nlp is None or nlp.tokenizer is not tokenizer:
        return
    named = nlp.config["nlp"]["tokenizer"]["@tokenizers"]
    if named != name and named.startswith(("spacy.", "spacy_hmm.")):
        nlp.config["nlp"]["tokenizer"] = {"@tokenizers": name}
        nlp.config["initialize"]["tokenizer"] = {}
