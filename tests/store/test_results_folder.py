from pathlib import Path

import pytest

from embedflow.errors import InputError
from embedflow.store.results import check_no_collision, deliver


def write(folder, **contents):
    deliver(folder, {n: lambda p, t=text: p.write_text(t) for n, text in contents.items()})


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_only_untouched_results_are_replaced_or_removed(tmp_path):
    write(tmp_path, a="1", b="1", c="1")
    (tmp_path / "c").write_text("edited")
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, a="2")
    assert contents(tmp_path) == {"a": "2", "c": "edited", "notes": "mine"}


@pytest.mark.parametrize("name", ["a", "other"])
def test_an_edited_or_foreign_file_is_refused(tmp_path, name):
    write(tmp_path, a="1")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"already holds {name}"):
        write(tmp_path, **{name: "2"})
    assert (tmp_path / name).read_text() == "mine"


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        check_no_collision(tmp_path / "out" / "deeper", ["a"])


def test_a_failed_write_keeps_the_last_results(tmp_path):
    def fail(path):
        raise OSError("full")

    write(tmp_path, a="1", b="1")
    with pytest.raises(OSError, match="full"):
        deliver(tmp_path, {"a": lambda path: path.write_text("2"), "b": fail})
    assert contents(tmp_path) == {"a": "1", "b": "1"}


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(PermissionError(13, "in use"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_result_that_cannot_be_replaced_leaves_all_as_they_were(
    tmp_path, monkeypatch, fault, raised
):
    write(tmp_path, a="1", b="1", c="1")
    replace = Path.replace

    def fail_at_b(self, target):
        if tmp_path / "b" in (self, target):
            raise fault
        return replace(self, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", fail_at_b)
        with pytest.raises(raised):
            write(tmp_path, a="2", b="2", new="2")
    assert contents(tmp_path) == {"a": "1", "b": "1", "c": "1"}
    write(tmp_path, a="3", b="3")
    assert contents(tmp_path) == {"a": "3", "b": "3"}
