"""Run a reader's drawing function, and keep its figure as an image."""

import io
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

# An image has this many pixels for each that it covers, so that it stays sharp.
DENSITY = 1.5


class Picture(NamedTuple):
    """An image file's bytes, and its size on a page."""

    data: bytes
    width: int
    height: int

    @property
    def base64(self) -> str:
        """The bytes as text, for a notebook or a web page."""
        return b64encode(self.data).decode()


def photograph(
    draw: Callable[[], Any], format: str, options: dict[str, Any]
) -> Picture:
    """Return the figure that `draw` makes, and leave no new figure open."""
    already_open = set(plt.get_fignums())
    try:
        figure = _drawn_by(draw)
        # Cropping each picture to its contents would make it jump as a slider moves.
        with plt.rc_context({"savefig.bbox": None}), io.BytesIO() as file:
            dpi = DENSITY * figure.dpi
            figure.savefig(file, format=format, dpi=dpi, pil_kwargs=options)
            width, height = map(round, figure.bbox.size)
            return Picture(file.getvalue(), width, height)
    finally:
        for number in set(plt.get_fignums()) - already_open:
            plt.close(number)


def _drawn_by(draw: Callable[[], Any]) -> Figure:
    # A bare plt.plot lands here, not on the reader's figure. It is made outside
    # rc_context, which would undo the set-up of a notebook's first figure.
    blank = plt.figure(layout="constrained")
    with (
        # Nothing is cropped, so the layout must keep the labels inside the figure.
        plt.rc_context({"figure.constrained_layout.use": True}),
        _replaced(Figure, "tight_layout", _keep_layout),
        # In a notebook, plt.show() would display the figure and discard it.
        _replaced(plt, "show", lambda *args, **kwargs: None),
    ):
        result = draw()
    figure = (getattr(result, "figure", None) or plt.gcf()).figure
    if figure is blank and not blank.axes:
        raise ValueError("draw made no figure; start it with plt.subplots()")
    return figure


def _keep_layout(figure: Figure, *, rect: Any = None, **padding: Any) -> None:
    """Leave the job of `tight_layout` to the figure's own layout, within `rect`.

    Matplotlib refuses to change the layout of a figure that has a colour bar.
    """
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight", rect=rect, **padding)
    engine = figure.get_layout_engine()
    if rect is not None and isinstance(engine, ConstrainedLayoutEngine):
        left, bottom, right, top = rect
        engine.set(rect=(left, bottom, right - left, top - bottom))


@contextmanager
def _replaced(owner: Any, name: str, substitute: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, substitute)
    try:
        yield
    finally:
        setattr(owner, name, original)
