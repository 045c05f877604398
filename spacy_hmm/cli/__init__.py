"""The `spacy-hmm` command, which is also `python -m spacy hmm`."""

import spacy.cli
import typer

from . import audit, convert, evaluate, explain, learn, tag, train
from .common import reporting_errors

app = typer.Typer(
    name="hmm",
    help="Train, run and score fast taggers, entity recognisers and word segmenters.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (
    tag.tag,
    train.train,
    learn.learn,
    evaluate.evaluate,
    convert.convert,
    explain.explain,
    audit.audit,
):
    app.command()(reporting_errors(command))
spacy.cli.app.add_typer(app)
