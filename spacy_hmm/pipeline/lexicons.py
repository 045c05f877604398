"""The lexicon that a user names: compiling it, checking it against a corpus, and crediting it."""

import os
import re
from collections.abc import Iterable
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from spacy.language import Language

from ..core.alphabets import spelling_of
from ..core.options import option
from ..core.reporting import logger, progress
from ..core.scripts import main_scripts
from ..core.spelling import fold_word
from ..formats.languages import UNSPACED_LANGUAGES
from ..formats.lexicon import LexiconFile
from ..formats.lines import quote
from ..lexicon import Lexicon, Source

LexiconSource = str | os.PathLike | Lexicon

SIMPLEMMA = "simplemma"
_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs"}

SAMPLE_WORDS = 50_000  # of a corpus, for the checks
SHORTEST_TELLING = 4  # letters. Any two languages share shorter words, and names
FEW_WORDS = 20  # from fewer, nothing can be told
LEAST_SHARED = 0.05  # of the words of a lexicon or of its corpus, whichever has fewer
LEAST_AGREEMENT = 0.1  # on the lemmas of those words


def open_lexicon(
    source: LexiconSource,
    lang: str,
    corpus: Iterable[tuple[str, str]],
    encoding: str = "utf-8",
    unspaced: bool = False,
) -> Lexicon:
    """Compile a lexicon, with its words in the language's spelling.

    Args:
        source: A file, or "simplemma" for that package's list. A Lexicon is returned as it is.
        lang: spaCy's code for the language.
        corpus: The (word, lemma) pairs that it is to be trained with. A lemma may be "".
        encoding: The file's.
        unspaced: Whether the corpus needs a segmenter, even if `lang` does not tell.

    Raises:
        ValueError: The file is empty, malformed or in another language, or simplemma has no list.
    """
    if isinstance(source, Lexicon):
        return source
    if source == SIMPLEMMA:
        return _from_simplemma(lang)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f'`lexicon` takes the path of a file, or "simplemma"; got {source!r}.')
    file = LexiconFile(Path(source), encoding, unspaced or lang in UNSPACED_LANGUAGES)
    respell = spelling_of(lang).plain
    lexicon = Lexicon.compile(progress(file, "Reading the lexicon", "entries"), respell=respell)
    pairs = {(respell(word), respell(lemma)) for word, lemma in islice(corpus, SAMPLE_WORDS)}
    _check_columns(file, lexicon, {(word, lemma) for word, lemma in pairs if lemma})
    _check_language(file, lexicon, lang, {word for word, _ in pairs})
    notes = {key: text for key, (_, text) in file.notes.items() if key in Source._fields}
    return Lexicon.from_payload(
        lexicon.to_payload() | {"source": Source(file.path.name)._replace(**notes)}
    )


def simplemma_has(lang: str) -> bool:
    """Whether simplemma has a list for spaCy's code for a language."""
    try:
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError as error:
        raise ValueError(
            f"simplemma cannot be imported ({error}). Install it with `pip install simplemma`."
        ) from error
    return _SIMPLEMMA_CODES.get(lang, lang) in SUPPORTED_LANGUAGES


def _from_simplemma(lang: str) -> Lexicon:
    if not simplemma_has(lang):
        name_it = f"Name the language with {option('lang')}, or give" if lang == "xx" else "Give"
        raise ValueError(
            f"simplemma has no list for '{lang}'. {name_it} {option('lexicon')} a file of forms "
            "and lemmas, such as UniMorph's."
        )
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    code = _SIMPLEMMA_CODES.get(lang, lang)
    source = Source(
        f"simplemma {version(SIMPLEMMA)} ({code})",
        "Adrien Barbaresi, from Michal Měchura's lists, Wiktionary, FreeLing, UniMorph and others",
        "ODbL 1.0, and the terms of its other sources",
        "https://github.com/adbar/simplemma",
    )
    # A factory of our own is freed with its list, which the package's shared one would hold on to.
    lemmas = DefaultDictionaryFactory().get_dictionary(code)
    entries = ((form, lemma, "", "") for form, lemma in lemmas.items() if form and lemma)
    shown = progress(entries, "Reading the lexicon", "entries")
    return Lexicon.compile(shown, source, spelling_of(lang).plain)


def _check_columns(file: LexiconFile, lexicon: Lexicon, corpus: set[tuple[str, str]]) -> None:
    """Refuse a file whose columns are not in the order in which they were read."""

    def lists(form: str, lemma: str) -> bool:
        return any(fold_word(each.lemma) == fold_word(lemma) for each in lexicon.analyses(form))

    inflected = [(word, lemma) for word, lemma in corpus if fold_word(word) != fold_word(lemma)]
    n_right = sum(lists(word, lemma) for word, lemma in inflected)
    n_reversed = sum(lists(lemma, word) for word, lemma in inflected)
    listed = [lists(word, lemma) for word, lemma in corpus if word in lexicon]
    line, form, lemma = max(file.first_rows, key=lambda row: row[1] != row[2])
    read = f"{quote(form)} was read as a form of {quote(lemma)}"
    advice = 'Name the columns in a first line, such as "lemma", a tab and "form".'
    if n_reversed > 2 * (n_right + 1):
        cause = "by the corpus, the lexicon has its forms and lemmas the other way round"
        raise file.error(line, f"{read}, but {cause}. {advice}")
    if len(listed) >= FEW_WORDS and sum(listed) < LEAST_AGREEMENT * len(listed):
        cause = "few of the lexicon's lemmas are those of the corpus"
        logger.warning(str(file.error(line, f"{read}, and {cause}. Is that so? If not: {advice}")))


def _check_language(file: LexiconFile, lexicon: Lexicon, lang: str, corpus: set[str]) -> None:
    """Refuse a lexicon in another script, and warn of any other that shares next to no words.

    That may well be a list of terms in the right language, which is why it is only a warning.
    """
    line, note = file.notes.get("lang", (0, ""))
    code = re.split("[-_]", note.lower())[0]  # as in "de-DE"
    if code and lang in (code, "xx"):
        return
    if code and not (len(code) == 3 and len(lang) == 2):  # UniMorph's "deu" may well be "de"
        raise file.error(line, f"the lexicon is for the language '{note}', not '{lang}'.")
    telling = [word for word in corpus if len(word) >= SHORTEST_TELLING and not word[0].isupper()]
    n_shared, most = sum(word in lexicon for word in telling), min(len(telling), len(lexicon))
    if not corpus or n_shared > LEAST_SHARED * most:
        return
    respell, own = spelling_of(lang).plain, main_scripts(corpus)
    scripts = [(main_scripts([respell(form)]), line, form) for line, form, _ in file.first_rows]
    foreign = [each for each in scripts if each[0] and each[0].isdisjoint(own)]
    advice = f'If it is meant for this corpus, add the line "# lang = {lang}".'
    if own and 2 * len(foreign) > len(scripts):
        found, line, form = foreign[0]
        raise file.error(
            line,
            f"the lexicon seems to be in another language. Forms such as {quote(form)} are in "
            f"{min(found)} script, and the corpus is in {' and '.join(sorted(own))}. {advice}",
        )
    if most >= FEW_WORDS:
        _, line, form = scripts[0]
        cause = f"the corpus has next to none of its forms, such as {quote(form)}"
        doubt = f"the lexicon may be in another language: {cause}. {advice}"
        logger.warning(str(file.error(line, doubt)))


def credit_lexicons(nlp: Language) -> None:
    """Make the `sources` in a pipeline's meta list its components' lexicons, and no others."""
    parts = [nlp.tokenizer, *(component for _, component in nlp.components)]
    lexicons = (getattr(part, "lexicon", None) for part in parts)
    used = dict.fromkeys(each.source for each in lexicons if isinstance(each, Lexicon))
    listed = nlp.meta.get("sources") or []
    others = [
        each for each in listed if not (isinstance(each, dict) and each.get("kind") == "lexicon")
    ]
    if used or others != listed:
        nlp.meta["sources"] = others + [each._asdict() | {"kind": "lexicon"} for each in used]
