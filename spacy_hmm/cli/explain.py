from typing import Annotated

import typer

from ..pipeline.taggers.hmm_tagger import HMMTagger
from ..pipeline.traits import components_of
from ..pipeline.upstream import names_before, run_components
from ..workflows.save.files import check_output, write_file
from .common import Code, Html, Lang, Model, import_code, load_pipeline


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
    if not (taggers := components_of(nlp, HMMTagger)):
        raise ValueError(f"{model} has no hmm_tagger, the one component that explains itself.")
    name = nlp.pipe_names[[component for _, component in nlp.pipeline].index(taggers[0])]
    [doc] = run_components(nlp, names_before(nlp, name), [nlp.make_doc(text)])
    explanation = taggers[0].explain(doc)
    if html:
        write_file(html, explanation.to_html().encode())
    print(explanation)
