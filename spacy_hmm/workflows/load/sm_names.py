"""Answering to the names of en_core_web_sm's components, which existing programs use."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy.errors import Errors
from spacy.lang.en import English
from spacy.language import DisabledPipes, Language
from spacy.util import registry

CALLBACK = "spacy_hmm.sm_names.v1"

Names = str | Iterable[str]

# sm's components in order, each with the kinds of ours that do its work. A kind is the end of a
# factory's name, as "tagger" is of `crf_tagger`.
_KINDS = {
    "tok2vec": (),
    "tagger": ("tagger",),
    "parser": ("senter", "chunker"),
    "senter": ("senter",),
    "attribute_ruler": (),
    "lemmatizer": ("lemmatizer",),
    "ner": ("ner",),
}


def translate(names: Names, factories: Mapping[str, str]) -> list[str]:
    """Replace each of sm's names that a pipeline lacks by the components that do its work, if any.

    Args:
        names: A name, or several.
        factories: The factory of each component of the pipeline, by its name.
    """
    found = []
    for name in listed(names):
        if name in factories or name not in _KINDS:
            found.append(name)
        else:
            kinds = tuple(f"_{kind}" for kind in _KINDS[name])
            found += [each for each, factory in factories.items() if factory.endswith(kinds)]
    return list(dict.fromkeys(found))


def translate_left_out(names: Names, factories: Mapping[str, str]) -> list[str]:
    """As `translate`. sm's `senter` is off anyway, and a program without it gets sentences."""
    return translate([n for n in listed(names) if n != "senter" or n in factories], factories)


def selection(
    factories: Mapping[str, str], disable: Names, enable: Names, exclude: Names
) -> dict[str, Any]:
    """Return `disable` and `exclude` in the pipeline's own names, for spaCy's loaders."""
    disable, enable, exclude = map(listed, (disable, enable, exclude))
    if set(disable) & set(enable):
        raise ValueError(Errors.E1042.format(enable=enable, disable=disable))
    wanted = translate(enable, factories)
    if enable and factories.keys().isdisjoint(wanted):
        warn_of_nothing_enabled(factories)
    # With the parser excluded, a program may yet enable the senter. It costs nothing until then.
    spared = set(translate("senter", factories)) - set(exclude)
    return {
        "disable": (
            [name for name in factories if name not in wanted]
            if enable
            else translate_left_out(disable + exclude, factories)
        ),
        "exclude": [name for name in translate_left_out(exclude, factories) if name not in spared],
    }


def warn_of_nothing_enabled(names: Iterable[str]) -> None:
    """spaCy passes over a name in `enable` that the pipeline lacks."""
    warnings.warn(f"No component is enabled. This pipeline has {list(names)}.", stacklevel=2)


def listed(names: Names) -> list[str]:
    """One name or several, as a list."""
    return [names] if isinstance(names, str) else list(names or ())


class EnglishWithSmNames(English):
    """English whose methods take the names of sm's components, where spaCy's own would raise."""

    def select_pipes(
        self, *, disable: Names | None = None, enable: Names | None = None
    ) -> DisabledPipes:
        return super().select_pipes(
            disable=None if disable is None else translate_left_out(disable, self.pipe_factories),
            enable=None if enable is None else translate(enable, self.pipe_factories),
        )

    def disable_pipe(self, name: str) -> None:
        for each in translate_left_out(name, self.pipe_factories):
            super().disable_pipe(each)

    def enable_pipe(self, name: str) -> None:
        for each in translate(name, self.pipe_factories):
            super().enable_pipe(each)

    def remove_pipe(self, name: str) -> tuple[str, Any]:
        removed: tuple[str, Any] = name, None
        for each in translate_left_out(name, self.pipe_factories):
            removed = super().remove_pipe(each)
        return removed

    def get_pipe(self, name: str) -> Any:
        """Programs add their exceptions to sm's attribute ruler, so one is made when asked for."""
        if name == "attribute_ruler" and name not in self.component_names:
            return self.add_pipe(name, before=name)
        return super().get_pipe(name)

    def add_pipe(self, factory_name: str, name: str | None = None, **options: Any) -> Any:
        precedes_parser = options.get("before") == "parser" or options.get("after") == "tagger"
        if factory_name == "sentencizer" and (
            precedes_parser or "sentences" not in self.pipe_names
        ):
            # In sm it would decide the sentences, which here the tagger would already have set.
            options |= {"before": None, "after": None, "last": None, "first": True}
        for side in ("before", "after"):
            if (anchor := options.get(side)) in _KINDS and anchor not in self.component_names:
                # The place is just ahead of whatever does the work of sm's next components.
                later = list(_KINDS)[list(_KINDS).index(anchor) :]
                following = translate(later, self.pipe_factories)
                if side == "after":
                    passed = translate(anchor, self.pipe_factories)
                    following = [each for each in following if each not in passed]
                options |= {side: None} | {"before": next(iter(following), None)}
        return super().add_pipe(factory_name, name, **options)

    def from_disk(self, path: str | Path, *, exclude: Names = (), **options: Any) -> Language:
        """`spacy.load` has made a saved copy's components, without knowing which "parser" means."""
        if "parser" not in self.component_names:
            if "parser" in (*self._disabled, *listed(exclude)):
                self.disable_pipe("parser")
            if "parser" in listed(exclude) and "chunker" in self.component_names:
                self.remove_pipe("chunker")
        if not self.pipe_names and self._disabled.isdisjoint(("parser", "senter")):
            warn_of_nothing_enabled(self.component_names)
        return super().from_disk(path, exclude=listed(exclude), **options)


@registry.callbacks(CALLBACK)
def make_sm_names() -> Callable[[Language], Language]:
    """For `[nlp.after_creation]`, through which a saved copy answers to those names too."""
    return lambda nlp: EnglishWithSmNames(
        nlp.vocab, meta=nlp.meta, create_tokenizer=lambda _: nlp.tokenizer
    )
