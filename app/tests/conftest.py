import pytest
from support import ROOT


@pytest.fixture(scope="session")
def app():
    path = ROOT / "dist" / "tallymark.html"
    if not path.exists():
        pytest.fail("Build the app first: python3 run.py app")
    return path
