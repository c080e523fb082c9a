"""Run each docstring's example as a reader would: with only the names it imports."""

import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def empty_namespace(request):
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    request.node.dtest.globs = {"__name__": "__main__"}
    with plt.rc_context():
        yield
    plt.close("all")
