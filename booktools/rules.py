"""The rules that keep a page fit to be adapted. They are read off its code.

A page has three kinds of cell. The *lesson* follows the parameters. A cell tagged
``printed`` asserts what the text says about their printed values; the build runs it,
and no reader gets it. An *exercise* stands apart from both.
"""

import ast
import builtins
import symtable
from collections.abc import Iterator

from nbformat import NotebookNode

from .sources import tagged

EXERCISE = ("starter", "solution", "check")
ALWAYS_DEFINED = {*dir(builtins), "display"}


def faults(notebook: NotebookNode) -> Iterator[str]:
    """Yield a sentence for each rule that the page breaks."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    lesson = [cell for cell in cells if not tagged(cell, "printed", *EXERCISE)]
    yield from _parameters(cells)
    yield from _claims(cells)
    shared = _shared_by(lesson)
    for cell in cells:
        if tagged(cell, "printed", *EXERCISE):
            for name in sorted(_assigned(cell) & shared):
                yield f"{_where(cell)} assigns {name}, which the lesson uses"
    for exercise in _exercises(cells):
        yield from _borrowed(exercise, lesson)


def declared(cell: NotebookNode) -> dict[str, ast.expr]:
    """Return the arguments of the cell's call of ``page.parameters``, by name."""
    return {
        keyword.arg: keyword.value
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "page.parameters"
        for keyword in node.keywords
        if keyword.arg
    }


def _parameters(cells: list[NotebookNode]) -> Iterator[str]:
    found = [cell for cell in cells if tagged(cell, "parameters")]
    if len(found) != 1 or found[0] not in cells[:2]:
        yield "one of the first two code cells, and no other, must be tagged parameters"
        return
    if not (names := declared(found[0]).keys()):
        yield "the parameters cell must give their ranges to page.parameters"
    for name in sorted(names - _assigned(found[0])):
        yield f"the parameters cell gives a range for {name}, but no value"
    for cell in cells:
        if cell is not found[0]:
            for name in sorted(names & _assigned(cell)):
                yield f"{_where(cell)} assigns the parameter {name}"


def _claims(cells: list[NotebookNode]) -> Iterator[str]:
    for cell in cells:
        nodes = ast.walk(ast.parse(cell.source))
        asserts = any(isinstance(node, ast.Assert) for node in nodes)
        if asserts and not tagged(cell, "printed"):
            yield f"{_where(cell)} asserts; use page.confirm, or a cell tagged printed"
        if tagged(cell, "printed") and not asserts:
            yield f"{_where(cell)} is tagged printed, but asserts nothing"
        if tagged(cell, "remove-cell", "remove-output", "remove-stderr"):
            yield f"{_where(cell)} drops its output, and would hide a failed claim"


def _exercises(cells: list[NotebookNode]) -> list[list[NotebookNode]]:
    """Group the exercises' cells. A starter, or a second solution, begins a group."""
    groups: list[list[NotebookNode]] = []
    for cell in cells:
        if tagged(cell, *EXERCISE):
            answered = not groups or any(tagged(c, "solution") for c in groups[-1])
            if tagged(cell, "starter") or (answered and not tagged(cell, "check")):
                groups.append([])
            if groups:
                groups[-1].append(cell)
    return groups


def _borrowed(
    exercise: list[NotebookNode], lesson: list[NotebookNode]
) -> Iterator[str]:
    """An exercise may use the lesson's imports, and a check not even the solution."""
    known = ALWAYS_DEFINED.union(*map(_imported, lesson))
    for cell in exercise:
        own = _assigned(cell) | _imported(cell)
        for name in sorted(_read(cell) - own - known):
            yield f"{_where(cell)} uses {name}, which its exercise does not define"
        if not tagged(cell, "solution"):
            known |= own


def _shared_by(lesson: list[NotebookNode]) -> set[str]:
    """The names that a cell of the lesson, or a live slider, reads from elsewhere."""
    shared: set[str] = set()
    for cell in lesson:
        shared |= _read(cell) - _assigned(cell)
        for scope in _symbols(cell).get_children():
            if scope.get_name() != "genexpr":
                shared |= _globals_read(scope)
    return shared & set().union(*map(_assigned, lesson))


class _Unfolded(ast.NodeTransformer):
    """Comprehensions as generators, whose variables stay their own in `symtable`.

    From Python 3.12 on, it counts those of other comprehensions as the cell's.
    """

    def _unfold(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.AST:
        self.generic_visit(node)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        return ast.GeneratorExp(ast.Tuple(parts), node.generators)

    visit_ListComp = visit_SetComp = visit_DictComp = _unfold


def _symbols(cell: NotebookNode) -> symtable.SymbolTable:
    code = ast.unparse(_Unfolded().visit(ast.parse(cell.source)))
    return symtable.symtable(code, "cell", "exec")


def _assigned(cell: NotebookNode) -> set[str]:
    return {s.get_name() for s in _symbols(cell).get_symbols() if s.is_assigned()}


def _imported(cell: NotebookNode) -> set[str]:
    return {s.get_name() for s in _symbols(cell).get_symbols() if s.is_imported()}


def _read(cell: NotebookNode) -> set[str]:
    return _globals_read(_symbols(cell))


def _globals_read(scope: symtable.SymbolTable) -> set[str]:
    here = {
        symbol.get_name()
        for symbol in scope.get_symbols()
        if symbol.is_referenced() and symbol.is_global()
    }
    return here.union(*map(_globals_read, scope.get_children()))


def _where(cell: NotebookNode) -> str:
    return f"the cell that starts {cell.source.strip().splitlines()[0][:40]!r}"
