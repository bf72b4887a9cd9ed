"""An annotation project: one SQLite file with a pool of sentences and the decisions on them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import batched, pairwise
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

from onoma.core.document import Doc, Entity, Origin, Span
from onoma.core.errors import InputError, emit_notice
from onoma.core.files import PathLike
from onoma.core.hashing import hash_string
from onoma.formats import annotation_schema as schema
from onoma.formats.annotation_history import Decision, Mark

PROJECT_SUFFIX = ".sqlite"
CONTEXT_SENTENCES = 3
"""The number of sentences of context on each side of a sentence."""
_LOCK_TIMEOUT_SECONDS = 30
_IS_OPEN = "NOT EXISTS (SELECT 1 FROM states WHERE states.sentence_id = sentences.id)"
# A sentence that was labeled a second time has been reviewed.
_UNREVIEWED_DOUBTS = """
doubts CROSS JOIN states USING (sentence_id) WHERE status = 'labeled' AND 1 = (
    SELECT count(*) FROM decisions WHERE sentence_id = doubts.sentence_id AND action = 'label'
)
"""
ListName = Literal["labeled", "skipped", "conflict", "doubted"]


class PoolSentence(NamedTuple):
    """A sentence of the pool, with confirmed or suggested marks."""

    id: int
    text: str
    marks: Sequence[Mark] = ()

    def to_document(self, label_names: Mapping[int, str]) -> Doc:
        """Convert to a document, without the marks whose label ID is not in `label_names`."""
        entities = [
            Entity(start, end, label_names[label_id])
            for start, end, label_id in self.marks
            if label_id in label_names
        ]
        return Doc(self.text, entities)


class SentenceDetails(NamedTuple):
    """A sentence with its history and its context.

    Attributes:
        text: The sentence.
        history: Its decisions, oldest first.
        suggestions: The model's marks, if the sentence is queued or doubted.
        left_context: The text that precedes its first occurrence in a document.
        right_context: The text that follows that occurrence.
    """

    text: str
    history: list[Decision]
    suggestions: Sequence[Mark]
    left_context: str
    right_context: str


def _decode_text(encoded: bytes) -> str:
    return encoded.decode("utf-8", "surrogatepass")


def _parse_sentence(sentence_id: int, text: bytes, marks: str = "[]") -> PoolSentence:
    return PoolSentence(sentence_id, _decode_text(text), schema.parse_marks(marks))


def _query_value(connection: sqlite3.Connection, query: str, *parameters: object) -> int:
    return connection.execute(query, parameters).fetchone()[0]


class AnnotationProject:
    """A project file. Each method is one transaction, which is on disk when the method returns.

    Only `read_documents` works on a file of schema version 1 before `migrate_schema` is called.

    Args:
        path: The SQLite file.
        create: Create the project if the file is missing or empty.

    Raises:
        InputError: The file is not a project, has a newer schema or cannot be accessed.
    """

    def __init__(self, path: PathLike, create: bool = False) -> None:
        self.path = Path(path)
        if create:
            with self._begin_transaction("rwc") as connection:
                if not _query_value(connection, "SELECT count(*) FROM sqlite_schema"):
                    schema.create_schema(connection)
        with self._begin_transaction() as connection:
            application_id = _query_value(connection, "PRAGMA application_id")
            version = _query_value(connection, "PRAGMA user_version")
        if application_id != schema.APPLICATION_ID:
            raise InputError(f"{path}: it is not a project of onoma annotate. Name another file.")
        if version > schema.SCHEMA_VERSION:
            raise InputError(
                f"{path}: it has schema version {version}, and this release reads up to "
                f"{schema.SCHEMA_VERSION}. Upgrade onoma."
            )

    @contextmanager
    def _begin_transaction(
        self, mode: Literal["ro", "rw", "rwc"] = "ro"
    ) -> Iterator[sqlite3.Connection]:
        # Readers also open with "rw", so that SQLite can roll back the journal of a killed writer.
        # SQLite falls back to read-only access if the file is write-protected.
        uri = f"{self.path.resolve().as_uri()}?mode={'rw' if mode == 'ro' else mode}"
        try:
            connection = sqlite3.connect(uri, timeout=_LOCK_TIMEOUT_SECONDS, uri=True)
            with closing(connection), connection:
                connection.execute("BEGIN" if mode == "ro" else "BEGIN IMMEDIATE")
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: the project cannot be used ({error}). Check its path, its "
                "permissions and the free space on its disk."
            ) from None

    def migrate_schema(self) -> None:
        """Convert the file to the current schema, if it has an older one."""
        with self._begin_transaction("rw") as connection:
            if _query_value(connection, "PRAGMA user_version") == 1:
                schema.migrate_version_1(connection)

    def get_id(self) -> str:
        """Return the random identifier of the project."""
        with self._begin_transaction() as connection:
            return connection.execute("SELECT id FROM project").fetchone()[0]

    def add_documents(self, documents: Iterable[tuple[str, Sequence[Span]]]) -> None:
        """Add the sentences that the pool lacks.

        Args:
            documents: Each document's text, and the spans of its sentences.
        """
        insert_sentence = (
            "INSERT INTO sentences (key, text, occurrence_id) VALUES (?, ?, ?) "
            "ON CONFLICT (key) DO UPDATE SET occurrence_id = excluded.occurrence_id "
            "WHERE occurrence_id IS NULL AND excluded.occurrence_id NOT NULL"
        )
        with self._begin_transaction("rw") as connection:
            connection.execute("PRAGMA cache_size = -100000")
            next_id = 1 + _query_value(connection, "SELECT coalesce(max(id), 0) FROM occurrences")
            for text, spans in documents:
                has_context = len(spans) > 1
                sentence_rows, occurrence_rows = [], []
                previous_end = 0
                for occurrence_id, (start, end) in enumerate(spans, next_id):
                    key = hash_string(text[start:end])
                    encoded = text[start:end].encode("utf-8", "surrogatepass")
                    sentence_rows.append((key, encoded, occurrence_id if has_context else None))
                    occurrence_rows.append((occurrence_id, next_id, key, text[previous_end:start]))
                    previous_end = end
                if connection.executemany(insert_sentence, sentence_rows).rowcount and has_context:
                    connection.executemany(
                        "INSERT INTO occurrences VALUES (?, ?, ?, ?)", occurrence_rows
                    )
                    next_id += len(spans)

    def get_labels(self) -> dict[int, str]:
        """Return the name of each label that is not removed, by label ID."""
        with self._begin_transaction() as connection:
            return dict(
                connection.execute("SELECT id, name FROM labels WHERE NOT is_removed ORDER BY id")
            )

    def add_labels(self, names: Iterable[str]) -> None:
        """Add the labels that are missing. A removed label is restored, with its marks."""
        with self._begin_transaction("rw") as connection:
            for name in names:
                connection.execute(
                    "REPLACE INTO labels (id, name) VALUES (("
                    "SELECT id FROM labels WHERE name = :name ORDER BY is_removed, id DESC"
                    "), :name)",
                    {"name": name},
                )

    def rename_label(self, label_id: int, name: str) -> None:
        """Rename a label.

        Raises:
            InputError: Another label has this name.
        """
        with self._begin_transaction("rw") as connection:
            try:
                connection.execute("UPDATE labels SET name = ? WHERE id = ?", [name, label_id])
            except sqlite3.IntegrityError:
                raise InputError(f"The label {name!r} exists. Choose another name.") from None

    def remove_label(self, label_id: int) -> None:
        """Exclude a label and its marks from the project's output. The decisions are unchanged."""
        with self._begin_transaction("rw") as connection:
            connection.execute("UPDATE labels SET is_removed = 1 WHERE id = ?", [label_id])

    def count_sentences(self) -> dict[str, int]:
        """Return the size of each `ListName`, and that of the pool as "total"."""
        with self._begin_transaction() as connection:
            query = "SELECT count(*) FROM states WHERE status = ?"
            counts = {
                status: _query_value(connection, query, status)
                for status in ("labeled", "skipped", "conflict")
            }
            return counts | {
                "doubted": _query_value(connection, f"SELECT count(*) FROM {_UNREVIEWED_DOUBTS}"),
                "total": _query_value(connection, "SELECT coalesce(max(id), 0) FROM sentences"),
            }

    def sample_open_sentences(self, count: int, random: Random) -> list[PoolSentence]:
        """Return up to `count` open sentences, and at least one unless there are none."""
        query = f"SELECT id, text FROM sentences WHERE {_IS_OPEN}"
        with self._begin_transaction() as connection:
            size = _query_value(connection, "SELECT coalesce(max(id), 0) FROM sentences")
        rows: list[tuple[int, bytes]] = []
        # Short transactions, because a reader blocks the commit of a decision.
        for ids in batched(random.sample(range(1, size + 1), min(count, size)), 200, strict=False):
            with self._begin_transaction() as connection:
                rows += connection.execute(f"{query} AND id IN ({','.join('?' * len(ids))})", ids)
        if len(rows) < count / 2:
            with self._begin_transaction() as connection:
                rows = connection.execute(f"{query} LIMIT ?", [count]).fetchall()
        random.shuffle(rows)
        return [_parse_sentence(*row) for row in rows]

    def list_queued_sentences(self, count: int) -> list[PoolSentence]:
        """Return the first `count` open sentences of the queue, with the model's marks."""
        query = (
            "SELECT id, text, marks FROM queue JOIN sentences ON id = sentence_id "
            f"WHERE {_IS_OPEN} ORDER BY queue.rowid LIMIT ?"
        )
        with self._begin_transaction() as connection:
            return [_parse_sentence(*row) for row in connection.execute(query, [count])]

    def list_sentences(self, name: ListName, limit: int | None = None) -> list[PoolSentence]:
        """Return a list's sentences with their confirmed marks, latest or most doubted first."""
        if name == "doubted":
            source = f"{_UNREVIEWED_DOUBTS} ORDER BY doubts.rowid"
        else:
            source = "states WHERE status = :name ORDER BY revision DESC"
        query = (
            "SELECT sentence_id, (SELECT text FROM sentences WHERE id = sentence_id), "
            f"states.marks FROM {source} LIMIT coalesce(:limit, -1)"
        )
        with self._begin_transaction() as connection:
            rows = connection.execute(query, {"name": name, "limit": limit}).fetchall()
        return [_parse_sentence(*row) for row in rows]

    def list_recent_ids(self, count: int) -> list[int]:
        """Return the IDs of the `count` most recently decided sentences, oldest first."""
        query = "SELECT sentence_id FROM states ORDER BY revision DESC LIMIT ?"
        with self._begin_transaction() as connection:
            return [sentence_id for (sentence_id,) in connection.execute(query, [count])][::-1]

    def replace_suggestions(
        self, table: Literal["queue", "doubts"], sentences: Iterable[PoolSentence]
    ) -> None:
        """Replace the queued or the doubted sentences, which are in descending priority."""
        rows = [(sentence.id, json.dumps(sentence.marks)) for sentence in sentences]
        with self._begin_transaction("rw") as connection:
            connection.execute(f"DELETE FROM {table}")
            connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)

    def add_curve_point(self, sentence_count: int, f1: float) -> None:
        """Record the F1 of a model that was trained on `sentence_count` sentences."""
        with self._begin_transaction("rw") as connection:
            connection.execute("REPLACE INTO curve VALUES (?, ?)", [sentence_count, f1])

    def get_curve(self) -> list[tuple[int, float]]:
        """Return the learning curve, as pairs of sentence count and F1."""
        with self._begin_transaction() as connection:
            return connection.execute("SELECT * FROM curve ORDER BY sentences").fetchall()

    def get_sentence(self, sentence_id: int) -> SentenceDetails:
        """Return a sentence with its history and its context.

        Raises:
            InputError: The pool has no such sentence.
        """
        with self._begin_transaction() as connection:
            text, occurrence_id = _read_sentence(connection, sentence_id)
            (suggestions,) = connection.execute(
                "SELECT coalesce((SELECT marks FROM doubts WHERE sentence_id = :id), "
                "(SELECT marks FROM queue WHERE sentence_id = :id), '[]')",
                {"id": sentence_id},
            ).fetchone()
            return SentenceDetails(
                text,
                schema.read_history(connection, sentence_id),
                schema.parse_marks(suggestions),
                *_read_context(connection, occurrence_id),
            )

    def append_decision(self, sentence_id: int, decision: Decision, request_id: str) -> bool:
        """Append a decision to the history of a sentence.

        Args:
            sentence_id: The sentence.
            decision: The decision. A `base_revision` that is not in the history, as after a
                backup was restored, counts as 0.
            request_id: The idempotency key. Repeating a call changes nothing.

        Returns:
            Whether the decision is new.

        Raises:
            InputError: The sentence or a mark is invalid, or `request_id` has another decision.
        """
        marks = sorted(decision.marks) if decision.action == "label" else []
        content = (sentence_id, decision.action, json.dumps(marks))
        with self._begin_transaction("rw") as connection:
            stored_content = connection.execute(
                "SELECT sentence_id, action, marks FROM decisions WHERE request_id = ?",
                [request_id],
            ).fetchone()
            if stored_content == content:
                return False
            if stored_content:
                raise InputError(f"`request_id` {request_id!r} belongs to another decision.")
            _validate_marks(connection, marks, _read_sentence(connection, sentence_id)[0])
            revisions = {entry.revision for entry in schema.read_history(connection, sentence_id)}
            base_revision = decision.base_revision if decision.base_revision in revisions else 0
            connection.execute(
                "INSERT INTO decisions (sentence_id, action, marks, base_revision, request_id) "
                "VALUES (?, ?, ?, ?, ?)",
                [*content, base_revision, request_id],
            )
            schema.update_state(connection, sentence_id)
        return True

    def read_documents(self, report_conflicts: bool = True) -> list[Doc]:
        """Return the labeled sentences in the order of their decisions, without writing the file.

        A sentence in conflict has its oldest version, and `report_conflicts` emits a notice of it.
        """
        with self._begin_transaction() as connection:
            is_version_1 = _query_value(connection, "PRAGMA user_version") == 1
            rows = connection.execute(
                schema.VERSION_1_DOCUMENTS_QUERY
                if is_version_1
                else "SELECT id, text, marks FROM states JOIN sentences ON id = sentence_id "
                "WHERE status != 'skipped' ORDER BY revision"
            ).fetchall()
        if is_version_1:
            docs = [
                Doc(_decode_text(text), [Entity(*fields) for fields in json.loads(entities)])
                for text, entities in rows
            ]
        else:
            label_names = self.get_labels()
            docs = [_parse_sentence(*row).to_document(label_names) for row in rows]
            if report_conflicts and (conflict_count := self.count_sentences()["conflict"]):
                emit_notice(f"{self.path}: {describe_conflicts(conflict_count)}")
        for doc in docs:
            doc.origin = Origin(str(self.path))
        return docs


def describe_conflicts(conflict_count: int) -> str:
    """Return the message that accompanies the output of a project with conflicts."""
    return (
        f"Sentences with conflicting decisions: {conflict_count:,}. Each has its oldest version. "
        "Resolve them on the annotation page."
    )


def _read_sentence(connection: sqlite3.Connection, sentence_id: int) -> tuple[str, int | None]:
    """Return a sentence's text, and the ID of its occurrence if it has context."""
    query = "SELECT text, occurrence_id FROM sentences WHERE id = ?"
    row = connection.execute(query, [sentence_id]).fetchone()
    if row is None:
        raise InputError(f"The project has no sentence {sentence_id}. Reload the page.")
    return _decode_text(row[0]), row[1]


def _read_context(connection: sqlite3.Connection, occurrence_id: int | None) -> tuple[str, str]:
    """Return the text before and the text after an occurrence, within its document."""
    rows = connection.execute(
        "SELECT occurrences.id, separator, text FROM occurrences "
        "JOIN sentences ON key = sentence_key "
        "WHERE occurrences.id BETWEEN :id - :count AND :id + :count "
        "AND document_id = (SELECT document_id FROM occurrences WHERE id = :id) ORDER BY 1",
        {"id": occurrence_id, "count": CONTEXT_SENTENCES},
    )
    left_context = right_context = ""
    for neighbor_id, separator, text in rows:
        if neighbor_id < occurrence_id:
            left_context += separator + _decode_text(text)
        elif neighbor_id == occurrence_id:
            left_context += separator
        else:
            right_context += separator + _decode_text(text)
    return left_context.lstrip(), right_context


def _validate_marks(connection: sqlite3.Connection, marks: Sequence[Mark], text: str) -> None:
    """Check sorted marks. A removed label is valid, so that a stale client loses no mark."""
    label_ids = {label_id for (label_id,) in connection.execute("SELECT id FROM labels")}
    for start, end, label_id in marks:
        if not 0 <= start < end <= len(text):
            raise InputError(f"The mark {start}-{end} is empty or outside the sentence.")
        if label_id not in label_ids:
            raise InputError(f"The project has no label with ID {label_id}.")
    for (_, end, _), (next_start, _, _) in pairwise(marks):
        if next_start < end:
            raise InputError(f"Two marks overlap at offset {next_start}.")
