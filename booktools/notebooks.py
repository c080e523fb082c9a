"""Turn a page into a plain Jupyter notebook, with or without its solutions."""

import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from . import sources
from .boxes import ROLES, STANDINGS, evidence

BOX = re.compile(
    r"^(?P<fence>:{3,})\{(?P<directive>[\w-]+)\} *(?P<title>[^\n]*)\n"
    r"(?P<options>(?::[\w-]+:[^\n]*\n)*)(?P<body>.*?)^(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
# A notebook travels alone, so a link to another page would be dead.
LOCAL_LINK = re.compile(
    r"\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\((?:[\w.-]+\.(?:md|zip)(?:#[^)\s]*)?|#[^)\s]+)\)"
)
CAPTION = re.compile(r"\A\*\*(Figure|Table)\.\*\*.*?(\n\n|\Z)", re.DOTALL)
PREFACE = (
    "> This is a page of the book *Adversarial Surrogate Losses*, and the sections "
    "that it mentions are the book's. To run it, `pip install` the `.whl` file that "
    "comes in the book's `notebooks.zip`."
)
FOR_STUDENTS = (
    "In each code exercise, replace every `...` with your answer, then run that "
    "cell and the check below it."
)
KEPT_TAGS = ("parameters", "starter", "solution", "check")
RULES = {
    "false": "#c9483c",
    "statement": "#3b7fc4",
    "result": "#2a9069",
    "erratum": "#c98a1b",
    "exercise": "#8a6bc8",
}


def export(page: Path, *, solutions: bool) -> NotebookNode:
    """Return the page as an unexecuted notebook in plain Markdown and Python."""
    source = sources.read(page)
    preface = PREFACE if solutions else f"{PREFACE} {FOR_STUDENTS}"
    cells: list[NotebookNode] = []
    tags: list[str] = []
    for cell in source.cells:
        if cell.cell_type == "code":
            tags = cell.metadata.get("tags", [])
            if "printed" not in tags and (solutions or "solution" not in tags):
                kept = [tag for tag in tags if tag in KEPT_TAGS]
                cells.append(new_code_cell(cell.source, metadata={"tags": kept}))
            continue
        text = LOCAL_LINK.sub(r"\1", cell.source)
        if not solutions and {"solution", "check"} & {*tags}:
            text = CAPTION.sub("", text)
        if not cells:
            text = re.sub(r"(?m)^# .*", lambda m: f"{m[0]}\n\n{preface}", text, count=1)
        cells += map(new_markdown_cell, filter(None, _blocks(text, solutions)))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {
        "kernelspec": source.metadata.kernelspec,
        "language_info": {"name": "python"},
    }
    return new_notebook(cells=cells, metadata=metadata)


def _blocks(text: str, solutions: bool) -> Iterator[str]:
    """Split Markdown into its boxes and the prose between them."""
    done, after_exercise = 0, False
    for box in BOX.finditer(text):
        yield text[done : box.start()].strip()
        done = box.end()
        classes = " ".join(re.findall(r":class:(.*)", box["options"])).split()
        if "solution" in classes and not solutions:
            # No starter cell came between, so this is a pencil exercise.
            yield "*Your answer here.*" if after_exercise else ""
            continue
        after_exercise = "exercise" in classes
        title = box["title"].strip() or box["directive"].capitalize()
        parts = [f"**{title}**", *_blocks(box["body"], solutions)]
        if "statement" in classes and "definition" not in classes:
            (standing,), (role,) = STANDINGS.keys() & classes, {*ROLES} & {*classes}
            parts.append(f"*{STANDINGS[standing]}. {evidence(standing, role)}*")
        # Not a block quote, whose ">" would end up inside displayed formulas.
        colour = next((RULES[kind] for kind in RULES if kind in classes), "#999999")
        rule = f'<div style="border-left: 4px solid {colour}; padding-left: 1em">'
        yield "\n\n".join(filter(None, [rule, *parts, "</div>"]))
    yield text[done:].strip()
