"""The package's structure, and the ways to install it."""

import ast
import importlib.util
import os
import subprocess
import sys
import zipfile

import pytest

from booktools.sources import ROOT, copy_to

# Private modules are on floor 0.
FLOORS = {
    **dict.fromkeys(["losses", "classifiers", "hypotheses", "distributions"], 1),
    **dict.fromkeys(["risks", "calibration"], 2),
    **dict.fromkeys(["consistency", "training"], 3),
    **dict.fromkeys(["plots", "widgets", "exercises", "page"], 4),
}
FILES = sorted(path.relative_to(ROOT) for path in (ROOT / "lib").rglob("*.py"))
USE = """
import importlib.util
from lib import distributions, losses, risks
assert importlib.util.find_spec("sphinx") is None
sample = distributions.Sample([[1, 0], [0, 1]], [1, 1])
print(risks.__file__, risks.risk_curve(losses.hinge(), sample, [0])[0], sep="\\n")
"""


def output(*command, cwd=ROOT, **variables):
    environment = os.environ | {key: str(value) for key, value in variables.items()}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


def imports(file):
    """Yield each name that the file imports, in full, and whether relatively."""
    for node in ast.walk(ast.parse((ROOT / file).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            written = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(written, ".".join(file.parent.parts))
            yield from ((f"{base}.{a.name}", node.level > 0) for a in node.names)


@pytest.mark.parametrize("file", FILES, ids=str)
def test_a_module_imports_only_from_lower_floors(file):
    own = file.parts[1].removesuffix(".py")
    assert own in FLOORS or own.startswith("_")
    for imported, relative in imports(file):
        if imported.split(".")[0] == "lib":
            assert relative, imported
            other = imported.split(".")[1]
            private = other.startswith("_")
            assert private or other == own or FLOORS[other] < FLOORS.get(own, 0), other


def test_only_training_loads_scikit_learn():
    others = ", ".join(FLOORS.keys() - {"training"})
    loaded = "print('sklearn' in sys.modules)"
    script = f"import sys; from lib import {others}; {loaded}"
    script += f"; from lib import training; {loaded}"
    assert output(sys.executable, "-c", script).split() == ["False", "True"]


def test_the_post_build_step_compiles_every_kernel(tmp_path):
    script = "from booktools.prepare import compile_kernels; compile_kernels()"
    output(sys.executable, "-c", script, NUMBA_CACHE_DIR=tmp_path)
    cached = {path.name.split("-")[0] for path in tmp_path.rglob("*.nbi")}
    kernels = {
        f"{file.stem}.{node.name}"
        for file in FILES
        for node in ast.parse((ROOT / file).read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef)
        for decorator in map(ast.unparse, node.decorator_list)
        if ("jit" in decorator or "compiled" in decorator) and "inline" not in decorator
    }
    assert kernels
    assert kernels - cached == set()


def test_the_wheel_holds_lib_and_nothing_else(handout):
    (wheel,) = handout.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {file.as_posix() for file in FILES}


def test_the_wheel_works_from_any_folder_without_the_build_tools(
    student_python, tmp_path
):
    where, risk = output(student_python, "-c", USE, cwd=tmp_path).splitlines()
    assert "site-packages" in where
    assert float(risk) == pytest.approx(0.5)


def test_the_package_installs_from_a_git_url(student_python, tmp_path):
    copy_to(tmp_path / "repository")
    url, target = f"git+{(tmp_path / 'repository').as_uri()}", tmp_path / "installed"
    output(student_python, "-m", "pip", "install", "--no-deps", "-t", target, url)
    used = output(student_python, "-c", USE, cwd=tmp_path, PYTHONPATH=target)
    where, risk = used.splitlines()
    assert where.startswith(str(target))
    assert float(risk) == pytest.approx(0.5)
