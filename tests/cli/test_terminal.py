import sys

import pytest

from embedflow.__main__ import main
from embedflow.cli import main as command
from embedflow.errors import InputError
from embedflow.finder.filters import did_you_mean
from embedflow.progress import ProgressDisplay

STEERING = "\x1b[2J\x9b\x07\u202e"


def is_plain(text):
    return not set(text) & set("\x1b\x9b\x07\u202e")


def test_an_error_holds_no_control_character():
    message = str(InputError("No.\n" + did_you_mean("moss", [f"Moss{STEERING} Études"])))
    assert is_plain(message)
    assert message.startswith("No.\n")
    assert "Études" in message


@pytest.mark.unix
def test_a_command_prints_no_control_character(tmp_path, capsys):
    path = tmp_path / f"odd{STEERING}.csv"
    path.write_text("title,journal\nMoss on roofs,Roofs\n")
    assert command.main(["convert", str(tmp_path), "--out", str(tmp_path / "out.parquet")]) == 0
    assert command.main(["convert", f"absent{STEERING}.csv"]) == 2
    ProgressDisplay().started("ingest", f"{path.name} is new")
    out, err = capsys.readouterr()
    assert "Read odd" in out
    assert "absent" in err
    assert "is new" in err
    assert is_plain(out + err)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_ctrl_c_while_a_verb_is_imported_gives_a_message(monkeypatch, capsys, is_wrapped):
    def interrupted(name):
        if is_wrapped:
            raise ImportError(name) from KeyboardInterrupt()
        raise KeyboardInterrupt

    monkeypatch.setattr(command, "import_module", interrupted)
    assert command.main(["run", "exports"]) == 1
    assert capsys.readouterr().err.startswith("embedflow: Stopped.")


def test_ctrl_c_while_the_command_is_imported_gives_a_message(monkeypatch, capsys):
    class Interrupted:
        def __getattr__(self, name):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "embedflow.cli.main", Interrupted())
        assert main() == 1
    assert capsys.readouterr().err == "embedflow: Stopped.\n"
