from typing import Annotated, Any

import typer

from ..pipeline.traits import Ability, able_to
from .common import Code, Html, Lang, Model, check_output, import_code, load_pipeline, write_file


def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence or a short text.")],
    lang: Lang = None,
    model: Model = None,
    html: Html = None,
    code: Code = None,
) -> None:
    """Show each word's candidate tags, and the evidence for the one chosen.

    \b
    Examples:
      spacy-hmm explain "Time flies like an arrow."
      spacy-hmm explain "Ženu holí stroj." --model czech --html trellis.html
    """
    # Outside a UTF-8 locale, Python hands over the bytes of other scripts as surrogates.
    text = text.encode(errors="surrogateescape").decode()
    if not text.strip():
        raise ValueError("the text has no words.")
    check_output(html)
    import_code(code)
    nlp = load_pipeline(model, lang)
    if not (names := able_to(nlp, Ability.EXPLAIN)):
        raise ValueError(f"{model} has no hmm_tagger, the one component that explains itself.")
    tagger: Any = nlp.get_pipe(names[0])
    explanation = tagger.explain(
        nlp(text, disable=nlp.pipe_names[nlp.pipe_names.index(names[0]) :])
    )
    if html:
        write_file(html, explanation.to_html().encode())
    print(explanation)
