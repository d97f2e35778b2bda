"""Uploaded files, which are on disk only while their request lasts."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import sep
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from embedflow.errors import InputError

MOST_MEGABYTES = 50
MOST_UPLOAD_BYTES = MOST_MEGABYTES * 1_000_000
MOST_FILES = 200

_COLUMN_ADVICE = " For the app, head the columns Title, Abstract, Keywords and Journal."
_LONGEST_NAME = 200
_NO_PART_OF_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


@dataclass(frozen=True)
class Uploads:
    folder: Path
    paths: list[Path]

    def plain(self, message: str) -> str:
        """The message with the files under their own names."""
        return message.replace(f"{self.folder}{sep}", "")


@contextmanager
def saved(files: Sequence[UploadFile]) -> Iterator[Uploads]:
    """In one private folder, so that a LaTeX file finds its bibliography."""
    if len(files) > MOST_FILES:
        raise InputError(f"Give at most {MOST_FILES} files at once, not {len(files):,}.")
    with TemporaryDirectory(prefix="embedflow-upload-") as name:
        folder = Path(name).resolve()
        uploads = Uploads(folder, [folder / _name_of(file) for file in files])
        for file, path in zip(files, uploads.paths, strict=True):
            if path.exists():
                raise InputError(f"Two of the files are named {path.name}. Rename one.")
            with path.open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
        try:
            yield uploads
        except InputError as error:
            advice = _COLUMN_ADVICE if "corpus.columns" in str(error) else ""
            raise InputError(uploads.plain(str(error)) + advice) from None


def _name_of(file: UploadFile) -> str:
    last = re.split(r"[/\\]", file.filename or "")[-1]
    short = last.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    return _NO_PART_OF_A_NAME.sub("_", short).strip(". ") or "upload"
