import pytest


@pytest.mark.parametrize("command", ["tag", "train", "evaluate", "convert", "explain", "audit"])
def test_help_has_examples(run, command):
    assert f"spacy-hmm {command}" in run(command, "--help").out
    run(command, "--no-such-option", code=2)
