"""Sliders on any drawing function."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from string import Template
from typing import Any

import ipywidgets
from IPython.display import display

from ._picture import Picture, photograph
from ._slider import Slider

__all__ = ["explore"]

_WIDGET = "application/vnd.jupyter.widget-view+json"
# Widgets die with their kernel. Other viewers then show the still picture, but
# JupyterLab shows a line of bare text, "model not found". This style follows the
# widgets as an output of its own, and paints the still over such a line.
_STILL_IF_DEAD = Template("""<style id="$id">
.jp-OutputArea-child:has(+ * #$id) > .jp-OutputArea-output:not(:has(*)) {
  font-size: 0;
  &::before {
    content: "";
    display: block;
    max-width: ${width}px;
    aspect-ratio: $width / $height;
    background: url(data:image/png;base64,$png) 0 0 / 100% 100%;
  }
  &::after {
    content: "Run the notebook to move this figure's sliders.";
    font-size: var(--jp-ui-font-size1);
  }
}
</style>""")


def explore(draw: Callable[..., Any], /, **values: Iterable[Any]) -> "Explorer":
    """Put a slider on each named argument of a function that makes a figure.

    As the last line of a cell, this shows live sliders in a running notebook, and a
    still picture in a saved one.

    Parameters
    ----------
    draw
        Makes a new figure, and returns it, one of its axes, or nothing.
    **values
        For each argument of `draw`, the numbers or strings that its slider runs
        over, or a dict from labels to any values. A slider starts nearest to the
        argument's default if it has one, and otherwise in the middle.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from lib import widgets
    >>> def draw(eta=0.75):
    ...     plt.bar(["+1", "-1"], [eta, 1 - eta])
    >>> widgets.explore(draw, eta=[0, 0.25, 0.5, 0.75, 1])
    <Figure with sliders at η = 0.75>
    """
    if not callable(draw):
        raise TypeError(f"draw must be a function that makes a figure, not {draw!r}")
    if not values:
        raise TypeError("name an argument to move, as in explore(draw, eta=[0, 1])")
    parameters = inspect.signature(draw).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    sliders = [Slider(name, values[name], defaults.get(name)) for name in values]
    return Explorer(draw, sliders)


class Explorer:
    """A figure with sliders, as `explore` returns it.

    Attributes
    ----------
    sliders : list
        Each has its argument's `name`, a `title`, `values` and their `labels`.
    start : tuple of int
        The position at which each slider starts.
    still : Picture
        The figure at those positions, as a PNG.
    """

    def __init__(self, draw: Callable[..., Any], sliders: list[Slider]) -> None:
        self._draw, self.sliders = draw, sliders
        self.start = tuple(slider.start for slider in sliders)
        # Drawn now: IPython would swallow an error raised while displaying.
        self.still = self.picture(self.start)

    def __repr__(self) -> str:
        at = ", ".join(f"{s.title} = {s.labels[s.start]}" for s in self.sliders)
        return f"<Figure with sliders at {at}>"

    def picture(
        self, positions: Sequence[int], format: str = "png", **options: Any
    ) -> Picture:
        """The figure with the sliders at these positions; `options` are Pillow's."""
        arguments = {
            slider.name: slider.values[position]
            for slider, position in zip(self.sliders, positions, strict=True)
        }
        return photograph(partial(self._draw, **arguments), format, options)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        """Live widgets, a still and a line of text. A viewer shows the best it can."""
        data = self._widgets()._repr_mimebundle_()
        data |= {"text/plain": repr(self), "image/png": self.still.base64}
        return data, {"image/png": {"width": self.still.width}}

    def _ipython_display_(self) -> None:
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)
        style = _STILL_IF_DEAD.substitute(
            id=f"still-{data[_WIDGET]['model_id']}",
            width=self.still.width,
            height=self.still.height,
            png=self.still.base64,
        )
        display({"text/html": style, "text/plain": ""}, raw=True)

    def _widgets(self) -> ipywidgets.VBox:
        layout = {"width": f"{self.still.width}px", "max_width": "100%"}
        image = ipywidgets.Image(value=self.still.data, layout=layout)
        messages = ipywidgets.Output()
        controls = [
            ipywidgets.SelectionSlider(
                options=[(label, i) for i, label in enumerate(slider.labels)],
                value=slider.start,
                description=slider.title,
                layout=layout,
            )
            for slider in self.sliders
        ]

        @messages.capture(clear_output=True)
        def redraw(_: Any) -> None:
            image.value = self.picture([control.value for control in controls]).data

        for control in controls:
            control.observe(redraw, "value")
        return ipywidgets.VBox([image, *controls, messages])
