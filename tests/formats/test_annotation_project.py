"""The project file of the annotation page."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

import onoma
from onoma.core.errors import InputError
from onoma.formats import annotation_schema
from onoma.formats.annotation_history import Decision
from onoma.formats.annotation_project import AnnotationProject, PoolSentence

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"


@pytest.fixture
def project(tmp_path):
    project = AnnotationProject(tmp_path / "new.sqlite", create=True)
    project.add_labels(["PER", "LOC"])
    project.add_documents([("Ada left. Bo came.", [(0, 9), (10, 18)])])
    return project


@pytest.fixture
def version_1_path(tmp_path):
    return Path(shutil.copy(STORED_DIRECTORY / "1" / "project.sqlite", tmp_path))


def execute_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def read_entities(path):
    return [[(entity.text, entity.label) for entity in doc.entities] for doc in onoma.read(path)]


def test_read_version_1_needs_no_write_access(version_1_path):
    expected = version_1_path.read_bytes()
    with closing(sqlite3.connect(version_1_path)) as connection:
        connection.execute("BEGIN IMMEDIATE")  # excludes writers even if the user is root
        version_1_path.chmod(0o444)
        assert read_entities(version_1_path) == [[("Mira Holt", "PER"), ("Velm", "LOC")]]
    assert version_1_path.read_bytes() == expected


def test_migrate_schema_keeps_every_decision(version_1_path):
    execute_script(
        version_1_path,
        """
        INSERT INTO sentences VALUES (3, 3, CAST('Ada left.' AS BLOB)), (4, 4, CAST('Bo' AS BLOB));
        INSERT INTO decisions (sentence, entities, undone) VALUES
            (2, NULL, 0), (3, '[[0, 3, "LOC"]]', 1), (4, '[]', 1), (3, '[[0, 3, "PER"]]', 0);
        INSERT INTO curve VALUES (2, 0.5);
        """,
    )
    expected = onoma.read(version_1_path)
    project = AnnotationProject(version_1_path)
    project.migrate_schema()
    project.migrate_schema()
    assert onoma.read(version_1_path) == expected
    assert project.get_labels() == {1: "PER", 2: "LOC"}
    assert project.get_curve() == [(2, 0.5)]
    assert [sentence.id for sentence in project.list_sentences("skipped")] == [2]
    assert [sentence.id for sentence in project.sample_open_sentences(9, Random(0))] == [4]
    assert [(decision.action, decision.marks) for decision in project.get_sentence(3).history] == [
        ("label", ((0, 3, 2),)),
        ("withdraw", ()),
        ("label", ((0, 3, 1),)),
    ]
    project.add_documents([("Nobody came. It rained.", [(0, 12), (13, 23)])])
    assert project.get_sentence(2).right_context == " It rained."


def test_migrate_schema_is_atomic(version_1_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    expected = version_1_path.read_bytes()
    monkeypatch.setattr(annotation_schema, "update_state", interrupt)
    with pytest.raises(KeyboardInterrupt):
        AnnotationProject(version_1_path).migrate_schema()
    assert version_1_path.read_bytes() == expected


def test_stored_version_2_project_opens_whole(tmp_path):
    path = shutil.copy(STORED_DIRECTORY / "2" / "project.sqlite", tmp_path)
    with pytest.warns(onoma.Notice, match="conflicting decisions: 1"):
        assert read_entities(path) == [[("Mira Holt", "PERSON")], [("Tomas", "PERSON")]]
    project = AnnotationProject(path)
    project.migrate_schema()
    expected_counts = {"labeled": 1, "skipped": 1, "conflict": 1, "doubted": 0, "total": 4}
    assert project.count_sentences() == expected_counts
    assert project.get_sentence(2).left_context == "😀 Mira Holt left Velm. "
    project.add_labels(["LOC"])
    assert project.read_documents(report_conflicts=False)[0].entities[1].text == "Velm"


def test_withdrawal_keeps_identical_decision_that_client_had_not_seen(project):
    for request_id in ("first tab", "second tab"):
        project.append_decision(1, Decision("label", ((0, 3, 1),)), request_id)
    project.append_decision(1, Decision("withdraw", base_revision=1), "withdrawal")
    assert read_entities(project.path) == [[("Ada", "PER")]]


def test_unknown_base_revision_supersedes_nothing(project):
    project.append_decision(1, Decision("label", ((0, 3, 1),)), "a")
    project.append_decision(1, Decision("label", base_revision=99), "b")
    assert project.count_sentences()["conflict"] == 1


def test_doubted_sentence_leaves_list_once_reviewed(project):
    project.append_decision(1, Decision("label"), "a")
    project.replace_suggestions("doubts", [PoolSentence(1, "", [(0, 3, 1)])])
    assert project.list_sentences("doubted") == [PoolSentence(1, "Ada left.", ())]
    assert project.get_sentence(1).suggestions == ((0, 3, 1),)
    project.append_decision(1, Decision("label", base_revision=1), "b")
    assert project.list_sentences("doubted") == []


def test_constructor_rejects_newer_schema_and_other_database(project, tmp_path):
    execute_script(project.path, "PRAGMA user_version = 3")
    with pytest.raises(InputError, match="Upgrade onoma"):
        onoma.read(project.path)
    execute_script(tmp_path / "other.sqlite", "CREATE TABLE other (value)")
    with pytest.raises(InputError, match="not a project"):
        AnnotationProject(tmp_path / "other.sqlite", create=True)
