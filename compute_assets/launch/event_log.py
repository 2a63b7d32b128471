"""Dagster's SQLite event log, without its new connection for every statement."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy.pool import StaticPool

_INDEX = "index"


class PooledEventLog(SqliteEventLogStorage):
    """The files are Dagster's own, so the UI reads them as ever.

    A day's run makes over a thousand statements. With an engine for each, every one is compiled afresh and ends in a
    checkpoint, which more than doubles the processor time of a run.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._tables: set[str] = set()
        self._columns: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(config_value["base_dir"], inst_data)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._engine(shard).begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        """Asked for nearly every event. A table that exists stays."""
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def _has_asset_key_col_on_connection(self, conn: sqlalchemy.Connection, column_name: str) -> bool:
        """Asked for every event of an asset. A column that exists stays."""
        if column_name not in self._columns and super()._has_asset_key_col_on_connection(conn, column_name):
            self._columns.add(column_name)
        return column_name in self._columns

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()

    def _engine(self, shard: str) -> sqlalchemy.Engine:
        engines = self._engines
        if shard not in engines:
            # Each run has a file of its own. Only the latest stays open, so a long backfill does not pile them up.
            if shard != _INDEX:
                for earlier in set(engines) - {_INDEX}:
                    engines.pop(earlier).dispose()
            options = {"timeout": 30, "check_same_thread": False}
            engine = sqlalchemy.create_engine(
                self.conn_string_for_shard(shard), poolclass=StaticPool, connect_args=options
            )
            with engine.connect() as connection:
                # With a write-ahead log, a power cut can then cost the last events, but never the file.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                laid_out = sqlalchemy.inspect(connection).has_table("alembic_version")
            if not laid_out:
                self._initdb(engine)
            engines[shard] = engine
        return engines[shard]
