"""The chapter "Test your own loss", with only its first cell changed."""

import matplotlib.pyplot as plt
import pytest

from booktools import adapt, sources

# For each kind of loss: its body, the first row of its table, and what the page says.
CASES = {
    "convex": (
        "np.maximum(0, 1 - t) ** 2",
        "✗✗✗✗✗✗",
        ["by Theorem 9", "agree", "still convex", "the loss passes.", "mass"],
    ),
    "discontinuous": (
        "np.where(t <= 0.1, 1.0, 0.0)",
        "✓✓✓✓✗✗",
        ["Theorem 15 applies", "agree", "found no counterexample"],
    ),
    "non-monotone": (
        "1 - np.exp(-((t - 0.6) ** 2) / 0.1)",
        "✓✓✗",
        ["they are silent", "no supremum-based form", "mass"],
    ),
    "scalar-only": (
        "1 if t < 0 else max(0, 1 - 3 * t, 0.5 - t)",
        "✓✓✗✓✓✗",
        ["so the loss is pseudo-calibrated", "agree", "mass"],
    ),
    "smooth": (
        "np.exp(-4 * t) / (1 + np.exp(-2 * t)) ** 2",
        "✗✗✗✗✗✗",
        ["they are silent", "the loss passes.", "mass"],
    ),
}


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the page with this loss and these parameters; return its names and words."""
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw())
    monkeypatch.setattr("IPython.display.display", lambda shown: print(shown.data))
    cells = sources.read(sources.find("own-loss")).cells
    first, *rest = (cell.source for cell in cells if cell.cell_type == "code")

    def run(body, **setting):
        mine = f"def my_loss(t): return {body}"
        page = {}
        with plt.rc_context():
            for source in [adapt.with_values(first, setting), mine, *rest]:
                exec(source, page)
            page["draw"](0.7)
        plt.close("all")
        return page, " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize("kind", CASES)
def test_the_page_runs_and_tells_the_truth(kind, run):
    body, linear_row, phrases = CASES[kind]
    page, said = run(body, name="_my <b>$loss")
    assert "".join(page["table"].loc["linear"]) == linear_row
    assert "?" not in page["table"].to_numpy()
    assert [phrase for phrase in phrases if phrase not in said] == []
    assert "disagree" not in said and "<b>" not in said
    if page["trap"] is not None:
        assert page["defeat"].worst_excess > 0.39


def test_a_stronger_adversary_changes_the_verdict_and_not_the_exercises(run):
    page, said = run("np.clip(1 - 2 * t, 0, 1)", gamma=0.6)  # ρ = ½ is less than γ
    assert page["verdict"].calibrated is False
    assert "so the loss is not pseudo-calibrated" in said
    assert "describe the printed ones: gamma = 0.1." in said
    assert "L.2: correct" in said and "L.3: correct" in said


def test_a_radius_out_of_range_is_refused_in_one_sentence(run):
    with pytest.raises(ValueError, match="gamma must be a number above 0 and below 1"):
        run("1", gamma=1)
