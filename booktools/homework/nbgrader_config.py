"""nbgrader's settings for this course. Edit them freely: they are written only once."""

from typing import Any

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.converters import Autograde
from nbgrader.preprocessors import Execute

c = get_config()  # type: ignore[name-defined]  # noqa: F821

# The seconds that one cell may take.
c.Execute.timeout = 30

# Each answer cell has its own starter, so nothing need replace the model answer.
c.ClearSolutions.code_stub = {"python": ""}
c.ClearSolutions.text_stub = "*Double-click here, and write your answer.*"

# A rubric stands in its question's cell, and is taken out of the students' copy.
c.ClearMarkScheme.enforce_metadata = False

# nbgrader would give no points to a right answer that prints a warning.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = ".*"


class ExecuteAndRecover(Execute):
    """Fail a cell that hangs or ends the kernel, and run the notebook without it.

    Left to itself, nbgrader abandons a submission whose kernel dies, and fails every
    cell after a loop that ignores the interrupt.
    """

    def preprocess(self, nb: NotebookNode, resources: Any = None) -> tuple:
        self.interrupt_on_timeout = False
        self.shutdown_kernel = "immediate"
        every_cell = list(nb.cells)
        while True:
            try:
                super().preprocess(nb, resources)
                break
            except (CellTimeoutError, DeadKernelError) as error:
                why = "This cell ran out of time or ended the kernel."
                report = {"ename": type(error).__name__, "evalue": why}
                culprit = nb.cells.pop(self.running)
                culprit.outputs = [new_output("error", traceback=[why], **report)]
        nb.cells = every_cell
        return nb, resources

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple:
        self.running = index
        # A test that a tag kept from running would count as passed.
        cell.metadata.pop("tags", None)
        return super().preprocess_cell(cell, resources, index)

    def on_cell_executed(self, **event: Any) -> None:
        # After exit() the kernel lives a moment longer, so a later cell would fail.
        requests = event["execute_reply"]["content"].get("payload", [])
        if any(request["source"] == "ask_exit" for request in requests):
            raise DeadKernelError("exit() was called")
        super().on_cell_executed(**event)


c.Autograde.autograde_preprocessors = [
    ExecuteAndRecover if step is Execute else step
    for step in Autograde.autograde_preprocessors.default()
]
