"""The product's own folder for one user: compiled kernels and Prefect's database."""

import os
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_data_path

from embedflow.errors import InputError


def home() -> Path:
    given = os.environ.get("EMBEDFLOW_HOME")
    folder = Path(given or user_data_path("embedflow")).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"A run keeps its kernels and history in {folder}, which cannot be written "
            f"({error.strerror}). Name another folder in the variable EMBEDFLOW_HOME."
        ) from None
    return folder
