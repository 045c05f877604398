"""`spacy-hmm learn`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language

from ..formats import Corpus, ReadingOptions, Sentence, are_upos
from ..pipeline.models.model import AUTO
from ..pipeline.traits import Correctable, traits_of, writers_of
from ..workflows.save.folder import save_pipeline
from ..workflows.save.overwriting import EarlierPipeline
from ..workflows.train import correcting
from ..workflows.written_text import contraction_lessons
from .common import Code, Lang, Model, import_code, load_pipeline, say
from .reading import read_corpus, with_reading_options


@with_reading_options
def learn(
    fixes: Annotated[Path, typer.Argument(metavar="FIXES", help="Corrected sentences.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to save.")],
    lang: Lang = None,
    model: Model = None,
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The training corpus, from which a CRF is trained again."
        ),
    ] = None,
    weight: Annotated[
        float | None,
        typer.Option(metavar="N", help="What each correction counts. By default, just enough."),
    ] = None,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Add corrections to a pipeline, and list what it still gets wrong.

    \b
    Examples:
      spacy-hmm learn fixes.conllu --output my-english
      spacy-hmm learn fixes.jsonl --model ner --corpus train.jsonl --output ner
    """
    import_code(code)
    nlp = load_pipeline(model, lang)
    source = Corpus(fixes, tokenizer=nlp.tokenizer, **reading)
    corrections = _read_for(nlp, source)
    splitters = writers_of(nlp, "words")
    tokenized = correcting.as_tokenized(nlp, corrections) if splitters else []
    corrections += contraction_lessons(tokenized)
    pupils = correcting.pupils(nlp, corrections)
    if not pupils:
        raise ValueError(f"{fixes} has no labels of a kind that this pipeline's models can learn.")
    retrained = [name for name in pupils if not isinstance(nlp.get_pipe(name), Correctable)]
    if retrained and not corpus:
        choice = ["--model", model] if model else ["--lang", lang or "en"]
        command = ["spacy-hmm", "learn", fixes, *choice, "--output", output]
        command += [f"--code={file}" for file in code or ()]
        raise ValueError(
            f"'{retrained[0]}' must be trained again to learn these. Name the corpus that it was "
            f"trained on:\n  {shlex.join(map(str, command))} --corpus CORPUS"
        )
    # A lemmatizer takes over the exceptions of the one that it replaces, even if it learns nothing.
    lemmatizers = [n for n in writers_of(nlp, "lemma") if isinstance(nlp.get_pipe(n), Correctable)]
    heirs = [name for name in nlp.pipe_names if name in (*pupils, *lemmatizers[-1:], *splitters)]
    writes = frozenset().union(*(traits_of(nlp, name).writes for name in heirs))
    earlier = EarlierPipeline(output)
    if earlier.nlp and not model:
        raise ValueError(
            f"{output} holds a pipeline, which the one for '{lang or 'en'}' would replace. To add "
            f"to it, give --model {output}. Or choose another --output."
        )
    earlier.plan(nlp, writes, "model")
    if lemmatizers:
        corrections = correcting.without_stale_lemmas(nlp, corrections)
    earlier.hand_on(nlp)
    for name in heirs:
        earlier.hand_on_to(nlp.get_pipe(name))
    sentences = _read_for(nlp, replace(source, source=corpus)) if corpus and retrained else []
    for name in retrained:
        if loss := correcting.loss_in_retraining(nlp, name, [*sentences, *corrections]):
            if output.resolve() == Path(str(model)).resolve():
                raise ValueError(f"'{name}' would forget {loss}, or choose another --output.")
            say(f"Warning: in {output}, '{name}' forgets {loss}.")
    mistakes: list[correcting.Mistake] = []
    for name in pupils:
        component: Any = nlp.get_pipe(name)
        known = set(component.labels)
        if name in lemmatizers:
            wrong = correcting.correct_lemmas(nlp, name, corrections, mistakes)
        else:
            wrong = correcting.correct(
                nlp, name, corrections, sentences, AUTO if weight is None else weight
            )
        new = ", ".join(sorted(set(component.labels) - known))
        say(f"Taught {name}{f', with the new labels {new}' * bool(new)}.")
        mistakes += wrong
    for name in splitters:
        component = nlp.get_pipe(name)
        component.learn(correcting.docs_with_words(nlp, tokenized))
    save_pipeline(nlp, output)
    n_wrong = len({(id(mistake.sentence), mistake.position) for mistake in mistakes})
    say(f"Saved the pipeline to {output}. Still wrong: {n_wrong:,} words.")
    for sentence, i, given, predicted in mistakes:
        print(f"{sentence.file}:{sentence.lines[i]}: {sentence.words[i]}\t{predicted}, not {given}")


def _read_for(nlp: Language, source: Corpus) -> list[Sentence]:
    """A corpus's sentences, with UPOS as their tags only if that is what the pipeline's are."""
    taggers = [name for name in nlp.pipe_names if "tag" in traits_of(nlp, name).writes]
    tags = set(nlp.pipe_labels.get(taggers[-1], ())) if taggers else set()
    sentences = read_corpus(source)
    given = {tag for sentence in sentences for tag in sentence.layer("tag") if tag}
    gives_upos = source.tagset == "upos" and (
        any(s.has("pos") for s in sentences) or len(given - tags) > 1
    )
    for sentence in sentences if tags else ():
        if are_upos(tags) and sentence.has("pos"):
            sentence.layers["tag"] = sentence.layers["pos"]
        elif not are_upos(tags) and gives_upos and "tag" in sentence.layers:
            sentence.layers.setdefault("pos", sentence.layers.pop("tag"))
    return sentences
