"""The SQLite database of the local Prefect server."""

import asyncio
import sqlite3
import zlib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from prefect.server.database import provide_database_interface
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config


class _WritersWait(AioSqliteConfiguration):
    """Take the write lock as a transaction begins.

    SQLite refuses one that reads, is overtaken by another writer, and then writes. Checking a run's
    settings takes long enough for that, and the run form would answer "Service Unavailable".
    """

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


def open_database(path: Path) -> None:
    """Make it the server's, and bring it to this Prefect's schema once for each version."""
    set_database_config(_WritersWait(connection_url=f"sqlite+aiosqlite:///{path}"))
    wanted = zlib.crc32(version("prefect").encode()) >> 1
    with FileLock(path.with_suffix(".lock")):
        with closing(sqlite3.connect(path)) as connection:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found == wanted:
            return
        if not found:
            # New, or killed while it was first made: it holds no run yet.
            for part in path.parent.glob(f"{path.name}*"):
                part.unlink()
        asyncio.run(provide_database_interface().create_db())
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(f"PRAGMA user_version = {wanted}")
