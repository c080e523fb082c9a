"""What `make homework` writes, what it refuses, and what it leaves alone."""

import random

import pytest

from booktools.homework import bank, seeds
from booktools.homework.__main__ import OPTIONS, main

SEED = "8f3a91c07be24d65a1f09c3e77d2b458"
OWN = """
[triple]
chapter = 9
title = "Tripling"
statement = "Here is $x$."
numbers.x = [1.1, 1.9]

[[triple.parts]]
points = 1.5
ask = "Triple it."
answer = "thrice"
solution = "thrice = 3 * x"
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in OPTIONS:
        monkeypatch.delenv(name, raising=False)


def write(*arguments):
    main(["--seed", SEED, "--problems", "hedging", *arguments])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_variables_choose_problems_by_name_and_by_chapter(tmp_path, monkeypatch):
    monkeypatch.setenv("SEED", SEED)
    monkeypatch.setenv("PROBLEMS", "traps, 5 ellipse")
    monkeypatch.setenv("ASSIGNMENT", "week2")
    main([])
    text = (tmp_path / "course/source/week2/week2.ipynb").read_text()
    problems = bank.load()
    set_here = {name for name, problem in problems.items() if problem.title in text}
    fifth = {name for name, problem in problems.items() if problem.chapter == "5"}
    assert set_here == {"traps"} | fifth
    assert text.count(problems["ellipse"].title) == 1


def test_the_list_needs_no_seed_and_writes_nothing(tmp_path, capsys):
    main(["--list"])
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert listed[1:] == list(bank.load())
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seed", ""], "seed is needed"),
        (["--seed", "2026"], "could be guessed"),
        (["--seed", "robust-learning"], "could be guessed"),
        (["--seed", "123456789012345678901234567890"], "could be guessed"),
        (["--seed", "secret" * 6], "could be guessed"),
        (["--problems", "hedgehog"], "no problem or chapter called 'hedgehog'"),
        (["--assignment", "../up"], "only letters"),
        (["--bank", "absent.toml"], "Cannot read absent.toml"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, arguments, cause):
    with pytest.raises(SystemExit, match=cause):
        write(*arguments)
    assert not list(tmp_path.iterdir())


def test_the_advised_kind_of_seed_is_accepted():
    stream = random.Random(0)
    for _ in range(2000):
        assert seeds.require_strong(stream.randbytes(16).hex()) is None


def test_streams_differ_with_the_seed_and_with_the_purpose():
    cases = [(SEED, "a", "shown"), (SEED, "a", "hidden"), (SEED, "b", "shown")]
    cases += [(SEED + "0", "a", "shown"), cases[0]]
    assert len({seeds.stream(*case).random() for case in cases}) == 4


def test_a_rerun_changes_no_file(tmp_path):
    write()
    course = tmp_path / "course"
    for name in ["nbgrader_config.py", "gradebook.db", "submitted/s/homework/h.ipynb"]:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text("precious")
    before = contents(course)
    write()
    for change in [["--seed", SEED[::-1]], ["--problems", "traps"]]:
        with pytest.raises(SystemExit, match="Nothing was changed"):
            write(*change)
    assert contents(course) == before

    write("--assignment", "week2")
    assert contents(course).items() > before.items()


def test_an_edited_source_is_kept(tmp_path):
    write()
    source = tmp_path / "course/source/homework/homework.ipynb"
    source.write_text(source.read_text().replace("hedge", "dither"))
    with pytest.raises(SystemExit, match="your edits"):
        write()
    assert "dither" in source.read_text()


def test_an_instructor_adds_a_private_problem(tmp_path):
    (tmp_path / "own.toml").write_text(OWN)
    write("--bank", "own.toml", "--problems", "9")
    assert (
        "1.5 points" in (tmp_path / "course/source/homework/homework.ipynb").read_text()
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ask =", "asks =", "triple is malformed.*asks"),
        ("[1.1, 1.9]", "1.1", "triple is malformed.*x"),
        ("points = 1.5", 'points = "1"', "triple is malformed.*points"),
        ('"thrice"', '"thrice(t)"', "triple is malformed.*example"),
        ("numbers.x", 'setup = "1 / 0"\nnumbers.x', "In triple.*ZeroDivision"),
        ("triple", "traps", "second problem called traps"),
        ("[triple]", "[triple", "Cannot read own.toml"),
    ],
)
def test_a_faulty_problem_is_named(tmp_path, old, new, cause):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(SystemExit, match=cause):
        write("--bank", "own.toml", "--problems", "9")
