"""What a user has put into a pipeline since it was trained, read as data for the next training."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.language import Language

from ..lexicon import Lexicon
from ..pipeline.component import Component
from ..pipeline.corrections import Corrections
from ..pipeline.crf_component import CRFComponent
from ..pipeline.hmm_component import HMMComponent
from ..pipeline.lexicon_component import LexiconComponent
from ..pipeline.models.crf_names import ListedNames
from ..pipeline.tokenizers.edits import TokenizerEdits, read_edits
from ..pipeline.traits import HasRules, traits_of
from .reading import PipelineSource, open_pipeline

# These describe one trained pipeline, so they would be false of the next.
SCORES_IN_META = ("performance", "distillation")
_DERIVED_META = {
    *("lang", "spacy_version", "spacy_git_version", "vectors", "labels"),
    *("pipeline", "components", "disabled", "spacy_hmm", "download", *SCORES_IN_META),
}
# Release 0.2.0 recorded no `chosen` settings. It set these unasked, so they are not its user's.
_CHOSEN_BY_0_2 = {"morph": True, "sentences": True, "new_states": True}


class ComponentWork(NamedTuple):
    """One component of an earlier pipeline, with its user's work on it.

    Attributes:
        job: As `Traits.job`, or None if it is not one of our components.
        saved: Its bytes, by which it can stay as it is or be recognised in another pipeline.
        chosen: The settings that training chose by the corpus.
        settings: Those that the user chose.
        n_words: The size of its training corpus, or 0 if that is unknown.
        checksums: As `checksums_of_0_2` gives them.
    """

    name: str
    factory: str
    job: str | None
    saved: Any
    is_enabled: bool
    chosen: dict[str, Any]
    settings: dict[str, Any]
    labels: tuple[str, ...] = ()
    rules: Any = ()
    names: ListedNames = ListedNames()
    corrections: Corrections = Corrections()
    n_words: int = 0
    checksums: str = ""
    lexicon: Lexicon | None = None


@dataclass(frozen=True)
class UserWork:
    """What `read_user_work` found in a pipeline. Pass it to `train` or `distill` as `keep`."""

    lang: str | None = None
    components: tuple[ComponentWork, ...] = ()
    tokenizer: TokenizerEdits = field(default_factory=TokenizerEdits)
    meta: dict[str, Any] = field(default_factory=dict)
    segmenter_lexicon: Lexicon | None = None

    def __repr__(self) -> str:
        return f"UserWork(lang={self.lang!r}, components={[c.name for c in self.components]})"

    def of(self, job: str | None) -> list[ComponentWork]:
        """The work on those of our components that do a job."""
        return [each for each in self.components if job and each.job == job]

    def corrections_of(self, job: str | None) -> Corrections:
        """All that the components of a job were taught."""
        return sum((each.corrections for each in self.of(job)), Corrections())

    def apart_from(self, base: Language) -> "UserWork":
        """What is left to carry over to a pipeline that is built on `base`."""
        theirs = [component_work(base, name) for name in base.component_names]
        unchanged = [(each.name, each.saved, each.settings) for each in theirs]
        own = tuple(c for c in self.components if (c.name, c.saved, c.settings) not in unchanged)
        edits = TokenizerEdits() if self.tokenizer == read_edits(base) else self.tokenizer
        return UserWork(self.lang, own, edits, segmenter_lexicon=self.segmenter_lexicon)


def read_user_work(pipeline: PipelineSource) -> UserWork:
    """Read what was added to a pipeline by hand, so that a new training can keep it.

    That is its rules, listed names, lexicon, corrections and settings, the changes to its
    tokenizer, and its meta.

    Args:
        pipeline: A pipeline, or its name or folder. It is not changed.

    Returns:
        The work, for the `keep` of `train` and `distill`.
    """
    nlp = open_pipeline(pipeline)
    components = tuple(component_work(nlp, name) for name in nlp.component_names)
    meta = {key: value for key, value in nlp.meta.items() if key not in _DERIVED_META}
    lexicon = getattr(nlp.tokenizer, "lexicon", None)
    return UserWork(nlp.lang, components, read_edits(nlp), meta, lexicon)


def check_work(keep: object) -> UserWork:
    """Return the `keep` of `train` or `distill`, where None stands for no work."""
    if not isinstance(keep, UserWork | None):
        raise TypeError("`keep` takes what `spacy_hmm.read_user_work(pipeline)` returns.")
    return keep or UserWork()


def component_work(nlp: Language, name: str) -> ComponentWork:
    """The part of `read_user_work` that concerns one component."""
    component: Any = nlp.get_pipe(name)
    factory, record = nlp.get_pipe_meta(name), training_record(nlp, name)
    chosen, is_enabled = record.get("chosen", {}), name not in nlp.disabled
    work = ComponentWork(name, factory.factory, None, _saved(component), is_enabled, chosen, {})
    if not isinstance(component, Component):
        return work
    expected = {**(factory.default_config or {}), **chosen}
    config = nlp.config.interpolate()["components"][name]
    settings = {k: config[k] for k in expected if k in config and config[k] != expected[k]}
    marks = nlp.meta.get("spacy_hmm", {})
    if not record and "learnt_exceptions" in marks and "learnt_patterns" not in marks:
        settings = dict(item for item in settings.items() if item not in _CHOSEN_BY_0_2.items())
        chosen = {key: config[key] for key in ("morph", "sentences") if key in config}
    n_words = record.get("words", 0)
    if not n_words and (counts := training_counts(component)):  # which have to be unpacked
        n_words = round(counts.weights.sum())
    return work._replace(
        job=traits_of(nlp, name).job,
        chosen=chosen,
        settings=settings,
        labels=tuple(component.labels),
        rules=component.list_rules() if isinstance(component, HasRules) else (),
        names=component.names if isinstance(component, CRFComponent) else ListedNames(),
        corrections=component.corrections,
        n_words=n_words,
        checksums=checksums_of_0_2(nlp).get(name, ""),
        lexicon=component.lexicon if isinstance(component, LexiconComponent) else None,
    )


def training_record(nlp: Language, name: str) -> dict[str, Any]:
    """What the meta says of a component's training: the `chosen` settings, and the `words`."""
    return nlp.meta.get("spacy_hmm", {}).get("training", {}).get(name, {})


def checksums_of_0_2(nlp: Language) -> dict[str, str]:
    """Release 0.2.0 saved only a checksum of each sentence that a CRF or a network was taught."""
    return nlp.meta.get("spacy_hmm", {}).get("corrections", {})


def training_counts(component: Any) -> Any:
    """The `Counts` of a component's corpus, or None if its model keeps none."""
    is_trained = isinstance(component, HMMComponent | CRFComponent) and component.labels
    hmm = component.trained.hmm if is_trained else None
    return hmm.counts if hmm else None


def _saved(component: Any) -> Any:
    return component.to_bytes(exclude=["vocab"]) if hasattr(component, "to_bytes") else component
