"""The commands' jobs that end in a folder, which may hold a pipeline that a user has worked on.

Each reads that work, passes it to a job that knows nothing of the folder, and saves the result.
"""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from spacy.language import Language

from ...core.options import option
from ...core.reporting import logger
from ...pipeline.component import Component
from ...pipeline.tokenizers.segmenter import Segmenter
from ...pipeline.traits import components_of, traits_of
from ..distill.distillation import distill, job_of_student
from ..reading import open_pipeline
from ..train.carry_over import carry_over, give_before_training
from ..train.correcting import StillWrong, learn
from ..train.training import SMALL_SHARE, check_choices, train
from ..user_work import UserWork, component_work, read_user_work, training_record
from .folder import check_destination, save


def train_into(
    folder: Path, corpus: Path, component: str, base: str | None, fresh: bool, **options: Any
) -> Language:
    """Save to `folder` what `train` makes of these options, and return it."""
    job = check_choices(component, options["config"], options["raw"] is not None)
    earlier, n_words = _open_earlier(folder), 0
    start: Language | None = None
    if earlier and _is_same(base, folder):
        start, earlier = earlier, None
        if component in start.component_names:
            n_words = component_work(start, component).n_words
    elif base:
        start = open_pipeline(base)
    elif earlier and options["lang"] in (None, earlier.lang) and _joins(earlier, job):
        logger.info(f"{folder} does other jobs, so the {component} joins it, as with --base.")
        start, earlier = earlier, None
        if rivals := [name for name in _names_for(start, job) if name != component]:
            earlier = open_pipeline(folder)  # which still has the user's work on that rival
            start.remove_pipe(rivals[0])
    jobs = {job, "tag", "lemma", "words"} if job in ("tag", "chunk") and not start else {job}
    work = _work_to_keep(earlier, folder, start, jobs, fresh)
    nlp = train(corpus, component=component, base=start, keep=work, fresh=fresh, **options)
    if not fresh and training_record(nlp, component).get("words", n_words) < SMALL_SHARE * n_words:
        raise ValueError(
            f"That would leave '{component}' of {folder} with under a tenth of its corpus, so "
            f"nothing is saved. If you mean that, choose another {option('output')}."
        )
    save(nlp, folder)
    return nlp


def learn_into(
    folder: Path, nlp: Language, model: str | None, corrections: Path, fresh: bool, **options: Any
) -> StillWrong:
    """Have `nlp`, which came from `model`, `learn`, and save it. Return what is still wrong."""
    earlier = None
    if _is_same(model, folder):
        check_destination(folder)
    else:
        earlier = _open_earlier(folder)
    if earlier and not (model or fresh):
        raise ValueError(
            f"{folder} holds a pipeline, which the one for '{nlp.lang}' would replace. To add to "
            f"it, give {option('model', str(folder))}. Or choose another {option('output')}."
        )
    work = read_user_work(earlier).apart_from(nlp) if earlier else UserWork()
    if not fresh:
        for component in components_of(nlp, Component):
            give_before_training(work, component)
        carry_over(work, nlp)
    wrong = learn(nlp, corrections, **options)
    # Exceptions are all that a user adds to a lemmatizer, so it need not learn to take over.
    jobs = {traits_of(nlp, name).job for name in wrong.taught} | {"lemma"}
    _check_nothing_is_lost(work, folder, jobs, "learn --model")
    save(nlp, folder)
    return wrong


def distill_into(
    folder: Path,
    teacher: str,
    texts: list[Path],
    work_dir: Path | None,
    fresh: bool,
    **options: Any,
) -> Language:
    """Save to `folder` what `distill` makes of these options, and return it."""
    job = job_of_student(options["component"], options["config"])
    if _is_same(teacher, folder):
        raise ValueError(f"{folder} is the teacher, so it is not overwritten.")
    earlier = _open_earlier(folder)
    if work_dir and not earlier and work_dir.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{option('work_dir')} is inside {folder}. Choose a folder outside it.")
    jobs = {job, "lemma"} if job == "tag" else {job}
    if options["chunks"]:
        jobs.add("chunk")
    work = _work_to_keep(earlier, folder, None, jobs, fresh)
    # The labels wait beside the folder, so that a stopped run can go on from them.
    labels = work_dir or folder.resolve().with_name(f".{folder.resolve().name}.labelled")
    student = distill(teacher, texts, work_dir=labels, keep=work, **options)
    save(student, folder)
    if not work_dir:
        shutil.rmtree(labels)
    return student


def _is_same(pipeline: str | None, folder: Path) -> bool:
    return bool(pipeline) and folder.exists() and Path(str(pipeline)).resolve() == folder.resolve()


def _open_earlier(folder: Path) -> Language | None:
    """The pipeline in the folder, if any. A folder that cannot take a pipeline is refused."""
    if not check_destination(folder):
        return None
    try:
        return open_pipeline(folder)
    except ValueError as error:
        raise ValueError(
            f"{folder} holds a pipeline that cannot be opened, so it is left as it is. Remove it, "
            f"or choose another {option('output')}. The cause: {error}"
        ) from error


def _joins(earlier: Language, job: str | None) -> bool:
    """Whether a new component is added to this pipeline, since that is mainly for other jobs."""
    names, rivals = earlier.component_names, _names_for(earlier, job)
    if not names:
        return job is not None and isinstance(earlier.tokenizer, Segmenter)
    has_one_of_ours = len(rivals) == 1 and isinstance(earlier.get_pipe(rivals[0]), Component)
    return not rivals or (job != "tag" and has_one_of_ours and len(names) > 1)


def _names_for(nlp: Language, job: str | None) -> list[str]:
    return [name for name in nlp.component_names if job and traits_of(nlp, name).job == job]


def _work_to_keep(
    earlier: Language | None,
    folder: Path,
    base: Language | None,
    jobs: Collection[str | None],
    fresh: bool,
) -> UserWork:
    """What a pipeline that is built on `base`, and trained for these jobs, takes from `earlier`."""
    if earlier is None:
        return UserWork()
    work = read_user_work(earlier)
    if base:
        work = work.apart_from(base)
    elif len(earlier.vocab.vectors) or len(earlier.vocab.lookups):
        raise _would_lose(folder, "its vectors or lookup tables")
    elif not work.components and any(jobs) and isinstance(earlier.tokenizer, Segmenter):
        raise _would_lose(folder, "its segmenter")
    others = [job for job in ("ent", "chunk") if job not in jobs and "tag" in jobs and not base]
    staying = tuple(each for job in others for each in work.of(job))
    _check_nothing_is_lost(work, folder, jobs, staying=[each.name for each in staying])
    return UserWork(work.lang, staying) if fresh else work


def _check_nothing_is_lost(
    work: UserWork,
    folder: Path,
    jobs: Collection[str | None],
    command: str = "train --base",
    staying: Collection[str] = (),
) -> None:
    """Each job's new component succeeds one earlier component. Any other must be `staying`."""
    succeeded = [each.name for job in jobs for each in work.of(job)[:1]]
    if lost := [each.name for each in work.components if each.name not in (*succeeded, *staying)]:
        described = " and ".join(f"the component '{name}'" for name in lost)
        raise _would_lose(folder, described, command)


def _would_lose(folder: Path, what: str, command: str = "train --base") -> ValueError:
    return ValueError(
        f"Replacing {folder} would lose {what}. To build on it and keep all else, use "
        f"`spacy-hmm {command} {folder}`. Or save elsewhere."
    )
