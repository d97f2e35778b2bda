"""What goes wrong on Windows alone, as far as any system can show it."""

import asyncio
import io
import mimetypes
import os
import sys
import time

import httpx
import pytest

from embedflow import files
from embedflow.cli.main import main
from embedflow.cli.shell import quoted_for_windows
from embedflow.errors import InputError
from embedflow.settings.loading import load_settings, parse_assignments
from embedflow.store.digests import DigestMemo
from embedflow.store.workspace import Workspace
from embedflow.web.app import create_app


def test_a_pipe_gets_utf8_whatever_the_code_page(tmp_path, monkeypatch):
    (tmp_path / "β→.csv").write_text("title,journal\nMoss on roofs,Roofs\n")
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    assert main(["convert", str(tmp_path), "--out", str(tmp_path / "out.parquet")]) == 0
    assert "β→.csv" in pipe.buffer.getvalue().decode()


@pytest.mark.parametrize("path", [r"C:\Users\a.csv", r"C:\data\a.csv", r"C:\temp\new.csv"])
def test_backslashes_in_double_quotes_are_named_as_the_cause(tmp_path, path):
    config = tmp_path / "settings.toml"
    config.write_text(f'[journals]\nfacts = ["{path}"]')
    with pytest.raises(InputError, match="in single quotes"):
        load_settings(config)
    with pytest.raises(InputError, match="in single quotes"):
        load_settings(overrides=parse_assignments([f'journals.facts=["{path}"]']))

    config.write_text(f"[journals]\nfacts = ['{path}']")
    typed = load_settings(overrides=parse_assignments([f"journals.facts={path}"]))
    for settings in (load_settings(config), typed):
        assert str(settings.journals.facts[0]).endswith(path)


def test_an_edit_is_seen_though_size_and_mtime_stay(tmp_path):
    path, memo = tmp_path / "a.csv", DigestMemo(tmp_path / "memo.json")
    path.write_text("moss")
    before, status = memo.digest(path), path.stat()
    time.sleep(0.05)  # a tick of the file system's clock
    path.write_text("fern")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert memo.digest(path) != before


def test_a_file_in_use_is_waited_for_but_not_for_ever(monkeypatch):
    def move():
        if refusals:
            raise refusals.pop()
        return "moved"

    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    refusals = [PermissionError()] * 2
    assert files.patiently(move) == "moved"
    refusals = [PermissionError()] * 3
    with pytest.raises(PermissionError):
        files.patiently(move)


def test_scripts_are_served_as_scripts_whatever_the_registry_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    transport = httpx.ASGITransport(create_app(Workspace(tmp_path)))
    for script in ("/static/finder.js", "/shared/map.js"):
        request = httpx.Request("GET", f"http://localhost{script}")
        response = asyncio.run(transport.handle_async_request(request))
        assert response.headers["Content-Type"].startswith("text/javascript")


@pytest.mark.parametrize(
    ("word", "typed"),
    [(r"C:\data\exports", r"C:\data\exports"), ("Moss & ferns", '"Moss & ferns"'), ("", '""')],
)
def test_a_printed_word_has_the_quotes_that_cmd_knows(word, typed):
    assert quoted_for_windows(word) == typed
