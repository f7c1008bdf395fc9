import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["GMMVIZ_LANGUAGE"] = "en"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def machine_code():
    """After an edit to the kernels, wait for the compiler, so that they are what is tested."""
    from gmmviz.model import kernels

    for name in (*kernels.ESSENTIAL, "missing"):
        kernels.load(name)


@pytest.fixture(scope="session")
def cases():
    """Inputs made for this project, with their right answers."""
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def textbook(cases):
    return json.loads((cases / "textbook.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def published():
    """Other people's data, which is kept beside the project and never in it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the published data sets are not beside this checkout")
    return folder


@pytest.fixture
def chinese():
    """Messages that are looked up during the test are Chinese. Import first whatever has labels of its own."""
    from gmmviz.language import use_language

    use_language("zh")
    yield
    use_language("en")
