"""Verbs with two pronouns attached, as Spanish "dámelo" has.

A treebank shows too few to learn from, and often none. They are regular, so each language that has
them is given their grammar. Training saves it in the model: a change here affects new models only.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_MAX_CHARACTERS = 40


class CliticClusters:
    """Finds the words of a token that has a cluster of clitics.

    Args:
        pattern: Matches the whole of such a token in lower case, with a group for each word.
        edits: Patterns and their replacements. They are applied in turn to those words, joined by
            spaces, to give each the spelling that it has alone.

    Raises:
        ValueError: A pattern or a replacement is not valid.
    """

    def __init__(self, pattern: str, edits: Iterable[Sequence[str]] = ()) -> None:
        try:
            self._pattern = re.compile(pattern, re.VERBOSE)
            self._edits = [(re.compile(old), new) for old, new in edits]
            for old, new in self._edits:
                old.sub(new, "")  # which checks the replacement
        except (re.error, IndexError) as error:
            raise ValueError(f"a pattern of clitics is not valid ({error})") from error

    def words(self, folded: str) -> tuple[str, ...]:
        """The words of a token in lower case, or none if it has no cluster."""
        match = self._pattern.fullmatch(folded) if len(folded) <= _MAX_CHARACTERS else None
        if match is None:
            return ()
        text = " ".join(filter(None, match.groups()))
        for old, new in self._edits:
            text = old.sub(new, text)
        return tuple(text.split())

    def to_payload(self) -> dict[str, Any]:
        """The arguments, as plain data."""
        edits = [(old.pattern, new) for old, new in self._edits]
        return {"pattern": self._pattern.pattern, "edits": edits}


# Two pronouns leave the stress so far from the end that it is written. That tells "dámelo" from
# "caramelo", and "cómetelo" (come te lo) from "comételo" (comete lo).
_SPANISH = (
    r"""(?= .+ l[aeo]s? $ | .+ (?:me|te|nos) $ )
    # A verb that itself ends in -rte or -rme only looks like an infinitive: compártelo, duérmete.
    (?! (?: \w* [iu]ér[tm] | (?:a|com|im|re)párt | (?:desc|en[cs]|co)árt | \w* fírm | enférm
        | (?:al|d[ei]s|in[js]|lib|of)ért | (?:al|des|re)árm ) e (?:l[aeo]s?|me|te|se|nos) $ )
    ( \w{2,} [áéí]r | dár | vér | o?ír  # decírselo
    | \w* [áé]ndo | \w+ [áé]mo (?=se|no)  # dándomelo, démoselo
    | d[áéí] | dén | ház | \w* (?:pón|tén) | vé | \w+ [áéí]d  # dámelo, decídmelo
    | \w* [áéíóú] i? [^\Waeiouáéíóú]* [iu]? [ae]n?  # cómetelo
    # Typed without the accent: comprarmelo.
    | (?: \w{3,} [aei]r | \w+ [ae]ndo | dar | ver | d[ai] ) (?= (?:me|te|se|nos) l[ao]s? $ )
    )
    (se|te|me|nos|os) (me|te|nos|l[aeo]s?)""",
    [
        (r"([áé])mo (?=se|nos)", r"\1mos "),
        # Alone, the verb keeps only the accent that parts two vowels, as "envía" and "oír" do.
        ("á", "a"),
        (r"(?<!^d)é|é(?! )", "e"),
        (r"(?<![aeo])í(?![aeo])", "i"),
        ("ó", "o"),
        (r"(?<![aeo])ú(?![aeo])", "u"),
    ],
)

# "lho" is "lhe o". In the future and the conditional, the verb's ending follows the pronouns.
_PORTUGUESE = (
    r"""(?= [^-]+ - ) ( [^\W\d]* [aeiouáéêíôrszm] ) -
    (?: (lh|m|t) ([oa]s?) | (no|vo) - (l[oa]s?) | (se) - (me|te|lhes?|nos|vos) )
    (?: - (ei|ás?|emos|eis|ão|ias?|íamos|íeis|iam) )?""",
    [
        (r" (lh|m|t) ", r" \1e "),
        (r" (no|vo) ", r" \1s "),
        (r"^(\S+)( \S+ \S+) (\S+)$", r"\1\3\2"),
    ],
)

# The hosts are those that no noun is like: "parentela" and "miscela" must stay whole.
_ITALIAN = (
    r"""(?: ( \w* (?:[aeiou]r|[ae]ndo|[aei]te|iamo) | \w{3,}[ai] | d[ai] | fa | sta | va )? (glie)
    # Above is dirglielo. Below are andarsene and portamelo, and then dammelo.
    | ( \w*[aeiou]\w*[aeiou]r | dar | dir | far | star | por | trar
      | \w+ (?:[ae]ndo|[aei]te|iamo) | \w{3,}[ai] (?=[mc]el)
      ) ([mtscv]e)
    | (d[ai]|fa|sta|va) (?: m(me) | t(te) | c(ce) )
    )
    (l[oaie]|ne)""",
    (),
)

_GRAMMARS = {"es": _SPANISH, "it": _ITALIAN, "pt": _PORTUGUESE}


def clusters_of(lang: str) -> CliticClusters | None:
    """The clusters of the language with this code, if it has any."""
    return CliticClusters(*_GRAMMARS[lang]) if lang in _GRAMMARS else None
