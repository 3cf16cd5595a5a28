"""Draws the two pictures in this folder anew. It needs Chromium, LibreOffice and Poppler's `pdftoppm`."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import tallymark as tm

HERE = Path(__file__).resolve().parent
DATA, COST = "examples/churn_synthetic.csv", "fp=10,fn=200"
# The charts end this far down the printed page.
SHARE_OF_SHEET = 0.703


def page(folder: Path) -> Image.Image:
    path = folder / "report.html"
    tm.evaluate(DATA, cost=COST, by="region").save(path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1800, "height": 900})
        tab.goto(path.as_uri())
        tab.fill("#threshold", "0.3")
        tab.locator('[data-metric="f1"]').click()
        return Image.open(io.BytesIO(tab.screenshot()))


def workbook(folder: Path) -> Image.Image:
    """The top of the first printed page, without its margins."""
    tm.evaluate(DATA, cost=COST).save(folder / "report.xlsx")
    subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "report.xlsx"], cwd=folder, check=True)
    subprocess.run(["pdftoppm", "-png", "-r", "160", "-singlefile", "report.pdf", "sheet"], cwd=folder, check=True)
    sheet = Image.open(folder / "sheet.png").convert("RGB")
    sheet = sheet.crop((0, 0, sheet.width, sheet.height * SHARE_OF_SHEET))
    return ImageOps.expand(sheet.crop(ImageOps.invert(sheet).getbbox()), 20, "white")


if __name__ == "__main__":
    os.chdir(HERE.parent.parent)
    with tempfile.TemporaryDirectory() as scratch:
        for draw in (page, workbook):
            draw(Path(scratch)).convert("RGB").quantize(256).save(HERE / f"{draw.__name__}.png", optimize=True)
