"""Older formats. Each format only adds tables, so an upgrade is quick and touches no view."""

from typing import TYPE_CHECKING

from foveate.nodes.database import schema

if TYPE_CHECKING:
    from foveate.nodes.database.connection import Connection


def upgrade(sql: Connection) -> None:
    """Within a transaction, add what the file's format lacks. An empty file has format 0."""
    version = _format(sql)
    if version < schema.VERSION:
        for statement in schema.statements(after=version):
            sql.rows(statement)
        sql.rows(f"PRAGMA user_version = {schema.VERSION}")


def attach_stand_ins(sql: Connection) -> None:
    """Let today's queries read an older file: the tables that it lacks are empty ones in memory.

    SQLite looks for a table in the file first, so an upgrade by any process hides them.
    """
    if 0 < (version := _format(sql)) < schema.VERSION:
        sql.rows("ATTACH ':memory:' AS stand_ins")
        for statement in schema.statements(after=version):
            if statement.startswith("CREATE TABLE "):
                sql.rows(statement.replace("TABLE ", "TABLE stand_ins.", 1))


def _format(sql: Connection) -> int:
    # Reading the list of tables makes SQLite notice that another process has added some.
    sql.rows("SELECT 1 FROM sqlite_master LIMIT 1")
    return int(sql.value("PRAGMA user_version"))
