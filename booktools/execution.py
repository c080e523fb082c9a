"""Run every page at every build, two at a time, and let any warning fail the build.

Jupyter Book has no settings for this, so a few parts of Sphinx and MyST-NB are
replaced. constraints.txt pins the versions of both for which that is known to work.
"""

import hashlib
import os
from typing import Any

import sphinx.builders
from jupyter_cache.executors.utils import single_nb_execution
from myst_nb.core.execute import direct
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from traitlets.config import Config

from .sources import ROOT

# Idle threads must not spin while another page runs.
SHARED_CORES = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
NO_PROGRESS_BARS = {"BOOK_BUILD": "1"}


def setup(app: Sphinx) -> dict[str, Any]:
    # The effect of --warningiserror --keep-going: report every warning, then fail.
    replace(app, "keep_going", True)
    app.connect("env-get-outdated", _every_page)
    app.connect("env-before-read-docs", _prepare)
    app.connect("env-updated", _write_serially)
    return {"parallel_read_safe": True}


def replace(owner: Any, name: str, value: Any) -> None:
    """Set another library's attribute, which a plain assignment would quietly add."""
    if not hasattr(owner, name):
        raise ExtensionError(
            f"booktools replaces {name} in {owner!r}, which no longer has it. "
            "Install the versions of Sphinx and MyST-NB that constraints.txt pins."
        )
    setattr(owner, name, value)


def kernel_config(folder: str) -> Config:
    """Give the kernel that runs in `folder` sockets of its own, not ports to race for.

    A socket's path holds only about 100 bytes, so they are in /tmp whatever TMPDIR is.
    """
    name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    sockets = {"transport": "ipc", "ip": f"/tmp/kernel-{name}"}
    return Config(KernelManager=sockets if os.name == "posix" else {})


def prepare_kernels() -> None:
    """Set the environment that kernels inherit, in which they can import booktools."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
    os.environ.update(SHARED_CORES | NO_PROGRESS_BARS, PYTHONPATH=path)
    # Its first import builds a font cache, and would say so in a page's output.
    import matplotlib.font_manager  # noqa: F401


def loading(extension: str) -> list[str]:
    """Return the arguments that make a kernel load an extension, or fail to start."""
    return [
        f"--ext={extension}",
        "--InteractiveShellApp.reraise_ipython_extension_failures=True",
    ]


def _every_page(
    app: Sphinx, env: BuildEnvironment, added: set[str], *others: set[str]
) -> set[str]:
    """Sphinx would skip a page whose text is unchanged, though lib may have changed."""
    return env.found_docs - added


def _execute(notebook: NotebookNode, cwd: str, **options: Any) -> Any:
    arguments = ["--InlineBackend.figure_formats=retina", *loading("booktools.slider")]
    return single_nb_execution(
        notebook, cwd, config=kernel_config(cwd), extra_arguments=arguments, **options
    )


def _prepare(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    prepare_kernels()
    replace(direct, "single_nb_execution", _execute)
    # Sphinx's own batches of a dozen pages would leave one process idle for minutes.
    replace(sphinx.builders, "make_chunks", lambda names, _: [[n] for n in names])
    # These act only after the reading, but do not say so.
    for name in ("sphinx_multitoc_numbering", "sphinx-mathjax-offline"):
        replace(app.extensions[name], "parallel_read_safe", True)
    replace(app, "parallel", 2)


def _write_serially(app: Sphinx, env: BuildEnvironment) -> None:
    replace(app, "parallel", 1)
