import re
import shutil

import pytest

from scoring.errors import InputError
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import claim_folder, open_folder
from sungrecall.study.store.migrations import MIGRATIONS, SCHEMA_VERSION
from tests.folders import RELEASED
from tests.studies import table

VERSIONS = range(1, SCHEMA_VERSION + 1)


def copy_of(version, tmp_path):
    return open_folder(shutil.copytree(RELEASED / f"folder_v{version}/data", tmp_path / "data"))


def schema(folder):
    with folder.reading() as db:
        statements = (sql for (sql,) in db.execute("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"))
        return db.execute("PRAGMA user_version").fetchone()[0], {re.sub(r"--.*|\s", "", sql) for sql in statements}


def rows(folder):
    with folder.reading() as db:
        return {line for line in db.iterdump() if line.startswith("INSERT")}


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_comes_to_the_schema_of_a_new_folder_with_every_row(version, tmp_path):
    stored = copy_of(version, tmp_path)
    assert schema(stored)[0] == version
    before = rows(stored)
    with claim_folder(stored.path) as migrated, claim_folder(tmp_path / "new") as new:
        assert schema(migrated) == schema(new)
        assert rows(migrated) == before


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    stored = copy_of(1, tmp_path)
    before = schema(stored), rows(stored)
    monkeypatch.setitem(MIGRATIONS, SCHEMA_VERSION, [*MIGRATIONS[SCHEMA_VERSION], "DELETE FROM takes", "NONSENSE"])
    with pytest.raises(InputError, match="can't be written"), claim_folder(stored.path):
        pass
    assert (schema(stored), rows(stored)) == before


@pytest.mark.parametrize(
    ("version", "checked"),
    [(1, ["false"] * 3), (2, ["true", "false"]), (3, ["false"] * 2), (4, ["true", "false"]), (5, ["true", "false"])],
)
def test_an_export_reads_each_version_and_leaves_it_as_it_is(version, checked, tmp_path):
    stored = copy_of(version, tmp_path)
    before = stored.database.read_bytes()
    export_folder(stored, tmp_path / "out")
    assert [row["checked"] for row in table(tmp_path / "out/trials.csv")] == checked
    assert stored.database.read_bytes() == before
