"""Rehearse a Binder launch on this machine: ``python -m booktools.binder [page]``.

The environment starts as the frozen one that the newest repo2docker ships, and a copy
of the repository then takes the steps of ``.binder/``. Chromium opens a chapter by the
launch button's path, runs every cell and moves a live slider. Unlike Binder, this uses
no container and no JupyterHub, and has micromamba in place of mamba. It needs Linux.
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from . import browser, lab, notebooks, repository, sources

RECIPE = Path(".binder", "environment.yml")
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
JUPYTER = ("jupyterlab", "notebook", "jupyter_server", "ipykernel", "ipywidgets")


def frozen_base(folder: Path) -> Path:
    """Fetch repo2docker into `folder`; return its lock file for our Python."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
    subprocess.run([*pip, str(folder), "jupyter-repo2docker"], check=True)
    (python,) = re.findall(r"python=(\S+)", (sources.ROOT / RECIPE).read_text())
    name = f"environment.py-{python}-{PLATFORMS[platform.machine()]}.lock"
    return folder / "repo2docker" / "buildpacks" / "conda" / name


def install(folder: Path) -> tuple[Path, Path]:
    """Set up a copy of the repository as Binder does; return it and its prefix."""
    copy, prefix = folder / "repository", folder / "environment"
    sources.copy_to(copy)

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=copy, env=lab.activated(prefix), check=True)

    options = ["--yes", "--quiet", "--prefix", str(prefix), "--file"]
    run("micromamba", "create", *options, frozen_base(folder / "repo2docker"))
    (prefix / "conda-meta" / "history").write_text("\n")  # as repo2docker does
    before = _versions(prefix)
    run("micromamba", "env", "update", *options, RECIPE)
    run(".binder/postBuild")
    run("python", "-m", "pip", "check")
    if (after := _versions(prefix)) != before:
        raise SystemExit(f"Binder's Jupyter was {before}, and has become {after}.")
    print(f"Binder's own Jupyter is untouched: {after}.")
    return copy, prefix


def _versions(prefix: Path) -> str:
    command = [str(prefix / "bin" / "python"), "-m", "pip", "list", "--format=freeze"]
    lines = subprocess.check_output(command, text=True).split()
    return ", ".join(line for line in lines if line.split("==")[0] in JUPYTER)


def rehearse(copy: Path, prefix: Path, source: Path) -> None:
    """Use one chapter as a reader on Binder would."""
    student = notebooks.export(source, solutions=False)
    cells = sum(cell.cell_type == "code" for cell in student.cells)
    path = repository.launch_path(f"chapters/{source.stem}")
    with (
        lab.jupyterlab(copy, prefix) as (address, token),
        browser.chromium() as chromium,
    ):
        page = chromium.new_page(viewport=browser.DESKTOP)
        reply = page.goto(f"{address}lab/tree/chapters/{source.name}?token={token}")
        if not (reply and reply.url.startswith(f"{address}{path}")):
            raise SystemExit(f"A link to {source.name} did not lead to {path}.")
        print(f"A link to {source.name} leads to {path}.")
        lab.run_all(page, cells)
        expect(page.locator(lab.ERRORS)).to_have_count(0)
        print(f"All {cells} code cells ran without error.")
        lab.move_slider(page)
        print("A live slider redrew its picture.")


def main() -> None:
    pages = [sources.find(name) for name in sys.argv[1:] or ["5-unit-circle"]]
    if not (shutil.which("micromamba") and browser.executable()):
        raise SystemExit("The rehearsal needs micromamba and Chromium on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        copy, prefix = install(Path(folder))
        for page in pages:
            rehearse(copy, prefix, page)


if __name__ == "__main__":
    main()
