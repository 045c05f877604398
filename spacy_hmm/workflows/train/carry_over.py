"""Give a newly trained pipeline the work that a user put into an earlier one."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.language import Language

from ...core.options import option
from ...core.reporting import logger
from ...pipeline.component import Component
from ...pipeline.crf_component import CRFComponent
from ...pipeline.lexicon_component import LexiconComponent
from ...pipeline.lexicons import credit_lexicons
from ...pipeline.tokenizers.edits import apply_edits
from ...pipeline.traits import Correctable, HasRules
from ..user_work import ComponentWork, UserWork
from .components import add_component


def check_fits(work: UserWork, nlp: Language, job: str, labels: Iterable[str]) -> None:
    """Refuse work that would mislead a new pipeline, which learns these labels."""
    lang = nlp.lang
    if others := [e.name for e in work.components if not (e.job or e.name in nlp.component_names)]:
        logger.warning(f"Only components of spacy_hmm are kept, and not {', '.join(others)}.")
    if work.lang not in (None, lang):
        # A small corpus may get the general language, 'xx', whatever it is written in.
        is_foreign = "xx" not in (work.lang, lang)
        for each in work.components:
            stays = each.job in ("ent", "chunk") and each.job != job
            if stays or (each.corrections and is_foreign):
                raise ValueError(
                    f"'{each.name}' of the earlier pipeline is for the language '{work.lang}', and "
                    f"cannot be kept in '{lang}'. Give {option('lang', work.lang)}, or save "
                    "elsewhere."
                )
    corrected = [each for each in work.of(job) if each.corrections]
    labels = set(labels) - {""} if corrected else set()
    for each in corrected:
        if 2 * len(labels.intersection(each.labels)) < min(len(each.labels), len(labels)):
            raise _cannot_keep(each, "corrections", "the new corpus has another set of labels")


def give_before_training(work: UserWork, component: Any) -> None:
    """Give a component what it can learn only as it trains: a gazetteer, and a CRF's corrections.

    A `Correctable` gets its corrections from `carry_over`, with just enough weight.
    """
    for each in work.of(component.traits.job):
        if isinstance(component, CRFComponent):
            component.adopt_names(each.names)
        elif each.names.all:
            raise _cannot_keep(each, "gazetteer", f"'{component.name}' can have none")
        if not isinstance(component, Correctable):
            component.corrections += each.corrections
        if each.checksums:
            logger.warning(
                f"Release 0.2.0 did not save the sentences that '{each.name}' was taught, so they "
                "cannot be kept. Give them to `learn` again."
            )


def keep_lexicon(work: UserWork, component: Any) -> None:
    """Give an untrained component the lexicon of the one that it succeeds, in the same language."""
    lexicons = [each.lexicon for each in work.of(component.traits.job) if each.lexicon]
    languages = {work.lang, component.vocab.lang} - {None, "xx"}
    if lexicons and len(languages) < 2 and isinstance(component, LexiconComponent):
        component.set_lexicon(lexicons[0])
        logger.info(f"{component.name} keeps the earlier lexicon, {lexicons[0].source.name}.")


def carry_over(work: UserWork, nlp: Language, corpus_words: Iterable[Sequence[str]] = ()) -> None:
    """Give a trained pipeline the user's meta, tokenizer edits, rules and corrections.

    An earlier component whose job the pipeline lacks is added to it as it is, if it is ours.
    """
    nlp.meta.update(work.meta)
    apply_edits(nlp, work.tokenizer, corpus_words)
    successors: dict[str | None, Any] = {
        each.traits.job: each for _, each in nlp.pipeline if isinstance(each, Component)
    }
    for job in dict.fromkeys(each.job for each in work.components if each.job):
        for each in work.of(job):
            component = successors.get(job) or _add_as_it_is(nlp, each, work.lang)
            if isinstance(component, HasRules):
                component.add_rules(each.rules)
        if isinstance(component, Correctable):
            _teach_again(nlp, component, work, job)
    credit_lexicons(nlp)


def _teach_again(nlp: Language, component: Any, work: UserWork, job: str) -> None:
    missing = work.corrections_of(job) - component.corrections
    for weight, docs in missing.by_weight(nlp.vocab).items():
        try:
            n_wrong = len(component.learn(docs, weight))
        except ValueError as error:
            raise _cannot_keep(work.of(job)[-1], "corrections", str(error).rstrip(".")) from error
        logger.info(
            f"Taught {component.name} its earlier corrections again (sentences: {len(docs):,}; "
            f"words still wrong: {n_wrong:,})."
        )


def _add_as_it_is(nlp: Language, earlier: ComponentWork, lang: str | None) -> Any:
    settings = earlier.settings, earlier.chosen
    component = add_component(nlp, earlier.factory, *settings, name=earlier.name)
    component.from_bytes(earlier.saved)
    if earlier.checksums:
        nlp.meta["spacy_hmm"].setdefault("corrections", {})[earlier.name] = earlier.checksums
    is_enabled = earlier.is_enabled and lang == nlp.lang
    if not is_enabled:
        nlp.disable_pipe(earlier.name)
    logger.info(f"Kept the earlier {earlier.name}{'' if is_enabled else ', disabled'}.")
    return component


def _cannot_keep(earlier: ComponentWork, what: str, cause: str) -> ValueError:
    return ValueError(
        f"Replacing '{earlier.name}' would lose its {what}: {cause}. To start again without your "
        f"earlier work, give {option('fresh')}. Or save elsewhere."
    )
