"""The SQLite schema of an annotation project, and its migration from version 1."""

import json
import sqlite3
from collections.abc import Iterable
from uuid import uuid4

from onoma.formats.annotation_history import Decision, Mark, resolve_history

APPLICATION_ID = int.from_bytes(b"onoa")
SCHEMA_VERSION = 2

# Texts are UTF-8 blobs, because they may contain lone surrogates. Marks are JSON arrays.
_SENTENCES_TABLE = """
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY, key INTEGER UNIQUE NOT NULL, text BLOB NOT NULL, occurrence_id INTEGER
)
"""
_CURVE_TABLE = "CREATE TABLE curve (sentences INTEGER PRIMARY KEY, f1 REAL NOT NULL)"
_VERSION_2_STATEMENTS = (
    "CREATE TABLE project (id TEXT NOT NULL)",
    """CREATE TABLE labels (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, is_removed INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE UNIQUE INDEX label_names ON labels (name) WHERE NOT is_removed",
    # The sentences of each document in order, each with the whitespace that precedes it.
    """CREATE TABLE occurrences (
        id INTEGER PRIMARY KEY, document_id INTEGER NOT NULL, sentence_key INTEGER NOT NULL,
        separator TEXT NOT NULL
    )""",
    # Rows are only ever appended.
    """CREATE TABLE decisions (
        revision INTEGER PRIMARY KEY, request_id TEXT UNIQUE,
        sentence_id INTEGER NOT NULL REFERENCES sentences, action TEXT NOT NULL,
        marks TEXT NOT NULL, base_revision INTEGER NOT NULL,
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )""",
    "CREATE INDEX decisions_by_sentence ON decisions (sentence_id)",
    # Derived from `decisions` by `update_state`. An open sentence has no row.
    """CREATE TABLE states (
        sentence_id INTEGER PRIMARY KEY, status TEXT NOT NULL, marks TEXT NOT NULL,
        revision INTEGER NOT NULL
    )""",
    "CREATE INDEX states_by_status ON states (status, revision)",
    # The model's output, in descending priority by rowid.
    "CREATE TABLE queue (sentence_id INTEGER UNIQUE NOT NULL, marks TEXT NOT NULL)",
    "CREATE TABLE doubts (sentence_id INTEGER UNIQUE NOT NULL, marks TEXT NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
VERSION_1_DOCUMENTS_QUERY = """
SELECT text, entities FROM decisions JOIN sentences ON sentences.id = sentence
WHERE NOT undone AND entities NOT NULL ORDER BY decisions.id
"""


def parse_marks(serialized: str) -> tuple[Mark, ...]:
    """Parse the value of a `marks` column."""
    return tuple((start, end, label_id) for start, end, label_id in json.loads(serialized))


def read_history(connection: sqlite3.Connection, sentence_id: int) -> list[Decision]:
    """Return the decisions on a sentence, oldest first."""
    rows = connection.execute(
        "SELECT action, marks, base_revision, revision FROM decisions "
        "WHERE sentence_id = ? ORDER BY revision",
        [sentence_id],
    )
    return [Decision(action, parse_marks(marks), *revisions) for action, marks, *revisions in rows]


def update_state(connection: sqlite3.Connection, sentence_id: int) -> None:
    """Recompute a sentence's row of `states`. In a conflict it has the oldest version's marks."""
    history = read_history(connection, sentence_id)
    status, versions = resolve_history(history)
    if status == "open":
        connection.execute("DELETE FROM states WHERE sentence_id = ?", [sentence_id])
        return
    connection.execute(
        "REPLACE INTO states VALUES (?, ?, ?, ?)",
        [sentence_id, status, json.dumps(versions[0] if versions else []), history[-1].revision],
    )


def _execute_all(connection: sqlite3.Connection, statements: Iterable[str]) -> None:
    for statement in statements:
        connection.execute(statement)


def _create_version_2_tables(connection: sqlite3.Connection) -> None:
    _execute_all(connection, _VERSION_2_STATEMENTS)
    connection.execute("INSERT INTO project VALUES (?)", [uuid4().hex])


def create_schema(connection: sqlite3.Connection) -> None:
    """Create an empty project, within the caller's transaction."""
    _execute_all(connection, [_SENTENCES_TABLE, _CURVE_TABLE])
    _create_version_2_tables(connection)


def migrate_version_1(connection: sqlite3.Connection) -> None:
    """Convert a project of schema version 1, within the caller's transaction.

    An undone decision becomes a decision followed by its withdrawal. The queue is discarded,
    because each start of the server refills it.
    """
    names = [name for (name,) in connection.execute("SELECT name FROM labels ORDER BY rowid")]
    label_ids = {name: label_id for label_id, name in enumerate(names, 1)}
    rows = connection.execute(
        "SELECT sentence, entities, undone, time FROM decisions ORDER BY id"
    ).fetchall()
    _execute_all(connection, (f"DROP TABLE {name}" for name in ("labels", "decisions", "queue")))
    connection.execute("ALTER TABLE sentences ADD COLUMN occurrence_id INTEGER")
    _create_version_2_tables(connection)
    insert = (
        "INSERT INTO decisions (sentence_id, action, marks, base_revision, time) "
        "VALUES (?, ?, ?, ?, ?)"
    )
    for sentence_id, entities, is_undone, time in rows:
        marks = sorted(
            (start, end, label_ids.setdefault(name, len(label_ids) + 1))
            for start, end, name in json.loads(entities or "[]")
        )
        action = "skip" if entities is None else "label"
        cursor = connection.execute(insert, [sentence_id, action, json.dumps(marks), 0, time])
        if is_undone:
            connection.execute(insert, [sentence_id, "withdraw", "[]", cursor.lastrowid, time])
        update_state(connection, sentence_id)
    connection.executemany("INSERT INTO labels (name, id) VALUES (?, ?)", label_ids.items())
