from typing import Annotated

import typer

from .common import Html, Model, check_output, load_pipeline, write_file


def explain(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A sentence or a short text.")],
    model: Model = None,
    html: Html = None,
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
    nlp = load_pipeline(model)
    doc = nlp.make_doc(text)
    for _, component in nlp.pipeline:
        if hasattr(component, "explain"):
            break
        doc = component(doc)
    else:
        raise ValueError(f"{model} has no hmm_tagger, the one component that explains itself.")
    explanation = component.explain(doc)
    if html:
        write_file(html, explanation.to_html().encode())
    print(explanation)
