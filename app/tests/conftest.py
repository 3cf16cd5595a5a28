import pytest
from playwright.sync_api import sync_playwright
from support import ROOT, program


@pytest.fixture(scope="session")
def app():
    path = ROOT / "dist" / "tallymark.html"
    if not path.exists():
        pytest.fail("Build the app first: python3 run.py app")
    return path


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)
