import gc
import multiprocessing
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the tests that press it and their children.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A child would hang if it were forked while another thread held AddressSanitizer's allocator.
if "asan" in os.environ.get("LD_PRELOAD", ""):
    multiprocessing.set_start_method("forkserver", force=True)
    multiprocessing.set_forkserver_preload(["spacy"])

ROOT = Path(__file__).parent.parent


def pytest_collection_finish():
    # The modules and the tests live to the end, and scanning them took a tenth of the run.
    gc.freeze()


@pytest.fixture(scope="session")
def corpora():
    """The folder of real treebanks. Tests that need it skip only if none was named."""
    if named := os.environ.get("SPACY_HMM_CORPORA"):
        if not any(Path(named).glob("*.conllu")):
            pytest.fail(f"SPACY_HMM_CORPORA names {named}, which has no treebanks.", pytrace=False)
        return Path(named)
    default = ROOT.parent / "shared" / "corpora"
    if named == "" or not default.is_dir():
        pytest.skip("set SPACY_HMM_CORPORA to a folder of treebanks (see corpus/README.md)")
    return default


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A cache of downloaded pipelines that is not the user's own, and does not exist yet."""
    monkeypatch.setenv("SPACY_HMM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
