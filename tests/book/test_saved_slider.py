"""A notebook's slider, after its kernel has gone."""

import io
import sys
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter
from PIL import Image
from playwright.sync_api import expect

from booktools import browser, lab

CODE = """\
import matplotlib.pyplot as plt
from lib import widgets
def draw(red):
    plt.figure(figsize=(4, 2), facecolor=(red, 0, 0))
widgets.explore(draw, red=[0, 1, 0.5])"""
KERNEL = {"name": "python3", "display_name": "Python 3"}


def red_pixels(screenshot):
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    counts = {colour: n for n, colour in image.getcolors(image.width * image.height)}
    return counts.get((255, 0, 0), 0)


def test_a_reopened_notebook_shows_the_still_picture(chromium, tmp_path):
    file = tmp_path / "saved.ipynb"
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": KERNEL})
    notebook.cells = [nbformat.v4.new_code_cell(CODE)]
    nbformat.write(notebook, file)
    with lab.jupyterlab(tmp_path, Path(sys.prefix)) as (address, token):
        page = chromium.new_page(viewport=browser.DESKTOP)
        page.set_default_timeout(lab.MINUTES)
        page.goto(f"{address}lab/tree/{file.name}?token={token}")
        lab.run_all(page, 1)
        page.locator(".widget-slider").wait_for()
        live = red_pixels(page.screenshot())
        assert live > 70_000  # the figure has 400 by 200 pixels
        lab.move_slider(page)
        assert red_pixels(page.screenshot()) == 0

        with page.expect_response(
            lambda reply: reply.request.method == "PUT" and "/contents/" in reply.url
        ):
            page.keyboard.press("ControlOrMeta+s")
        with page.expect_response(lambda reply: reply.request.method == "DELETE"):
            lab.choose(page, "Kernel", "Shut Down Kernel")
        page.reload()
        dead = page.locator(".jp-OutputArea-output").first
        expect(dead).to_contain_text("model not found", timeout=lab.MINUTES)
        expect(dead).to_have_css("font-size", "0px")
        assert 0.95 < red_pixels(page.screenshot()) / live < 1.05
        page.close()

    # Viewers without a kernel, such as nbconvert's page, have one plain image.
    html, _ = HTMLExporter().from_filename(file)
    page = chromium.new_page(viewport=browser.DESKTOP, offline=True)
    page.set_content(html)
    assert 0.95 < red_pixels(page.screenshot()) / live < 1.05
