"""Training into a folder that holds a pipeline: what its owner added is kept, or it is refused."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ...core.options import option
from ...formats import Sentence
from ...pipeline.component import Component
from ...pipeline.tokenizers.edits import apply_edits, mark_as_learnt, read_edits
from ...pipeline.tokenizers.segmenter import Segmenter
from ...pipeline.traits import traits_of
from ..train.training import inherit
from .folder import check_destination

# What spaCy works out anew for each pipeline. The rest of the meta is its owner's.
_DERIVED_META = {
    *("lang", "spacy_version", "spacy_git_version", "vectors", "labels", "performance"),
    *("pipeline", "components", "disabled", "spacy_hmm"),
}


class EarlierPipeline:
    """The pipeline, if any, in the folder that a new one is to take.

    Raises:
        ValueError: The folder cannot be written, or holds something else.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.nlp = self._load() if check_destination(path) else None
        self.lang = self.nlp and self.nlp.lang
        self.disabled = self.nlp.disabled if self.nlp else []
        self.base: Language | None = None
        self.replaced: list[Any] = []
        self.recognisers: list[str] = []  # of a pipeline whose tagger is trained anew

    def does_other_jobs(self, writes: frozenset[str]) -> bool:
        """Whether what writes these layers, or a segmenter if there are none, would be new here."""
        if self.nlp is None:
            return False
        if not self.nlp.components:
            return bool(writes) and isinstance(self.nlp.tokenizer, Segmenter)
        return not any(
            traits_of(self.nlp, name).writes & writes for name in self.nlp.component_names
        )

    def has_among_others(self, name: str, writes: frozenset[str]) -> bool:
        """Whether this component alone writes these layers here, and others do other jobs."""
        if (nlp := self.nlp) is None or len(nlp.components) < 2:
            return False
        return [n for n in nlp.component_names if traits_of(nlp, n).writes & writes] == [name]

    def plan(self, base: Language | None, writes: frozenset[str], source: str = "base") -> None:
        """Find the components to be replaced, and raise a ValueError if anything else would go.

        Args:
            base: The pipeline that the new one is built on, if any.
            writes: The layers that the new components write.
            source: The option that names the base.
        """
        self.base = base
        if self.nlp is None or self.nlp is base:
            return
        lost, unclaimed = [], set(writes)
        for name, component in self.nlp.components:
            own = traits_of(self.nlp, name).writes
            if self._is_in_base(name, component):
                continue
            if isinstance(component, Component) and own & unclaimed:
                self.replaced.append(component)
                unclaimed -= own
            elif (
                isinstance(component, Component) and own == {"ent"} and "tag" in writes and not base
            ):
                self.recognisers.append(name)
            else:
                lost.append(f"the component '{name}'")
        if base is None and (len(self.nlp.vocab.vectors) or len(self.nlp.vocab.lookups)):
            lost.append("its vectors or lookup tables")
        if base is None and writes and not self.nlp.components:
            lost += ["its segmenter"] * isinstance(self.nlp.tokenizer, Segmenter)
        if lost:
            raise ValueError(
                f"Replacing {self.path} would lose {' and '.join(lost)}. To keep all else and "
                f"train one component, give {option(source, str(self.path))}. Or save elsewhere."
            )

    def _load(self) -> Language:
        try:
            return spacy.load(self.path)
        except Exception as error:  # spaCy's loader passes on whatever a file makes it raise
            raise ValueError(
                f"{self.path} holds a pipeline that cannot be opened, so it is left as it is. "
                f"Remove it, or choose another {option('output')}. The cause: {error}"
            ) from error

    def _is_in_base(self, name: str, component: Any) -> bool:
        if self.base is None or name not in self.base.component_names:
            return False
        return _contents(self.base.get_pipe(name)) == _contents(component)

    def hand_on(self, nlp: Language, corpus: Sequence[Sentence] = ()) -> None:
        """Give a new pipeline the meta and the tokenizer's words that were added to this one.

        A pipeline of 0.1, or one made in Python, does not say which words were added. It hands on
        all those on which the `corpus` of the new tokenizer is silent.
        """
        if self.base is None:
            mark_as_learnt(nlp)
        if self.nlp is None or self.nlp is self.base:
            return
        if self.recognisers and nlp.lang != (lang := self.nlp.lang):
            raise ValueError(
                f"Replacing {self.path}, whose language is '{lang}', would lose the component "
                f"'{self.recognisers[0]}'. Give {option('lang', lang)}, or save elsewhere."
            )
        if self.base is None:
            nlp.meta.update({k: v for k, v in self.nlp.meta.items() if k not in _DERIVED_META})
        apply_edits(nlp, read_edits(self.nlp), (sentence.words for sentence in corpus))

    def hand_on_to(self, component: Any) -> None:
        """Give a new component the rules or names of the one that it replaces."""
        for replaced in self.replaced:
            if replaced.traits.writes & component.traits.writes:
                inherit(component, replaced)

    def hand_on_recognisers(self, nlp: Language) -> None:
        """Add this pipeline's entity recognisers to the end of a new one."""
        for name in self.recognisers:
            nlp.add_pipe(name, source=self.nlp)
            if name in self.disabled:
                nlp.disable_pipe(name)


def _contents(component: Any) -> Any:
    return component.to_bytes(exclude=["vocab"]) if hasattr(component, "to_bytes") else component
