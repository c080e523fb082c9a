import numpy as np
import pandas as pd
import pytest

from lib import page

GAMMA = {"printed": 0.1, "above": 0, "most": 1}


@pytest.mark.parametrize("value", [1e-300, 1, np.float32(0.5)])
def test_a_number_in_range_is_allowed(value):
    assert page.Real(value, **GAMMA).is_allowed()


@pytest.mark.parametrize(
    "value", [0, 1.01, np.nan, np.inf, True, "0.5", None, [0.5], [[1], []], 0.5j]
)
def test_anything_else_gets_one_sentence(value):
    sentence = r"^On this page gamma must be a number above 0 and at most 1, not .*\.$"
    with pytest.raises(ValueError, match=sentence):
        page.parameters(gamma=page.Real(value, **GAMMA))


@pytest.mark.parametrize(
    ("parameter", "allowed"),
    [
        (page.Real(0, printed=0.5, least=0, below=1), True),
        (page.Real(1, printed=0.5, least=0, below=1), False),
        (page.Real((0.2, 0.3, 0.4), printed=[0.1], above=0), True),
        (page.Real([0.2, -1], printed=[0.1], above=0), False),
        (page.Real([], printed=[0.1]), False),
        (page.Whole(np.int64(3), printed=10, least=1), True),
        (page.Whole(1e3, printed=10, least=1), False),
        (page.Choice(np.inf, printed=2, among=[1, 2, np.inf]), True),
        (page.Choice("Ramp", printed="ramp", among=["ramp"]), False),
        (page.Parameter(np.exp, printed=None), True),
    ],
)
def test_each_kind_of_range(parameter, allowed):
    assert parameter.is_allowed() is allowed


def test_the_printed_setting_is_silent(capsys):
    page.parameters(
        gamma=page.Real(0.1, **GAMMA), sizes=page.Whole((1, 2), printed=[1, 2])
    )
    assert capsys.readouterr() == ("", "")


def test_one_note_names_every_changed_parameter(capsys):
    page.parameters(
        gamma=page.Real(0.3, **GAMMA),
        rho=page.Real(1, printed=1.0),
        n=page.Whole(5, printed=10),
    )
    note = " ".join(capsys.readouterr().out.split())
    assert note.count("use your values") == 1
    assert note.endswith("printed ones: gamma = 0.1, n = 10.")


@pytest.mark.parametrize(
    "holds", [True, np.ones((2, 2), bool), pd.Series([True], dtype=object)]
)
def test_a_true_claim_is_checked(holds, capsys):
    page.confirm(holds, "it is so")
    assert capsys.readouterr() == ("Checked: it is so.\n", "")


@pytest.mark.parametrize("holds", [False, [True, False], None, [True, None]])
def test_a_false_or_undecided_claim_goes_to_the_error_stream(holds, capsys):
    page.confirm(holds, "it is so")
    assert capsys.readouterr() == ("", "Not confirmed with these values: it is so.\n")


@pytest.mark.parametrize("holds", [0.3, "no", np.array([], bool), (x for x in [False])])
def test_what_would_be_true_by_accident_is_refused(holds):
    with pytest.raises(TypeError, match="True and False"):
        page.confirm(holds, "it is so")
