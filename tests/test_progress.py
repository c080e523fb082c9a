import itertools
from types import SimpleNamespace

from lib._support import progress


def test_a_bar_appears_only_for_slow_work_outside_the_book(monkeypatch, capsys):
    monkeypatch.delenv("BOOK_BUILD", raising=False)

    def shown(seconds_per_item):
        clock = itertools.count(step=seconds_per_item)
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=clock.__next__))
        assert list(progress.track(range(9), "counting")) == list(range(9))
        return "counting" in capsys.readouterr().err

    assert shown(1) and not shown(0.01)
    monkeypatch.setenv("BOOK_BUILD", "1")
    assert not shown(1)
