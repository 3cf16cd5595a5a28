"""Draws the pictures in this folder anew. It needs the built app, Chromium, LibreOffice and Poppler's `pdftoppm`."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import tallymark as tm

HERE = Path(__file__).resolve().parent
DATA = "examples/churn_synthetic.csv"
ABOUT = {"cost": "fp=10,fn=200", "unit": "$", "title": "Which customers will leave"}


def page(folder: Path) -> Image.Image:
    path = folder / "report.html"
    tm.evaluate(DATA, **ABOUT).save(path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1800, "height": 1120})
        tab.goto(path.as_uri())
        tab.locator('[data-metric="f1"]').click()
        tab.evaluate("scrollTo(0, 0)")
        return Image.open(io.BytesIO(tab.screenshot()))


def periods() -> Image.Image:
    figure, picture = Figure(figsize=(8, 3.2), layout="constrained"), io.BytesIO()
    tm.evaluate("examples/orders_2026.csv", time="date").plot("periods_recall", ax=figure.subplots())
    figure.savefig(picture)
    return Image.open(picture)


def app(lang: str) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1180, "height": 960}, locale=lang)
        tab.goto(Path("dist/tallymark.html").resolve().as_uri())
        tab.click("#example-churn")
        tab.wait_for_selector(".has-script")
        return Image.open(io.BytesIO(tab.screenshot()))


def workbook(folder: Path) -> Image.Image:
    """The first printed page, without its margins."""
    tm.evaluate(DATA, **ABOUT).save(folder / "report.xlsx")
    subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "report.xlsx"], cwd=folder, check=True)
    subprocess.run(["pdftoppm", "-png", "-r", "160", "-singlefile", "report.pdf", "sheet"], cwd=folder, check=True)
    sheet = Image.open(folder / "sheet.png").convert("RGB")
    return ImageOps.expand(sheet.crop(ImageOps.invert(sheet).getbbox()), 20, "white")


if __name__ == "__main__":
    os.chdir(HERE.parent.parent)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = {
            "page": page(Path(scratch)),
            "workbook": workbook(Path(scratch)),
            "periods": periods(),
            "app": app("en"),
            "app.ru": app("ru"),
        }
    for name, picture in pictures.items():
        picture.convert("RGB").quantize(256).save(HERE / f"{name}.png", optimize=True)
