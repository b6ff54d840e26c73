"""Which parts of a SQL statement are taken for files."""

import random

import pytest

from spark_on_k8s import ConnectError
from spark_on_k8s._notebook.sql_paths import with_copies


def copied(source, path):
    return f"scratch:/{source}/{path}"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select * from CSV . `a b`", "select * from CSV . `scratch:/CSV/a b`"),
        ("FROM orc.`a` JOIN\njson.`b`", "FROM orc.`scratch:/orc/a` JOIN\njson.`scratch:/json/b`"),
        ("SELECT * -- c\rFROM csv.`a`", "SELECT * -- c\rFROM csv.`scratch:/csv/a`"),
        ("MERGE INTO t USING csv.`a` ON x", "MERGE INTO t USING csv.`scratch:/csv/a` ON x"),
        (
            'CREATE OR REPLACE GLOBAL TEMP VIEW v USING csv OPTIONS (sep ",", `path` = "it")',
            "CREATE OR REPLACE GLOBAL TEMP VIEW v USING csv OPTIONS (sep \",\", `path` = 'scratch:/csv/it')",
        ),
    ],
)
def test_a_file_gives_way_to_its_copy(query, expected):
    assert with_copies(query, copied) == expected


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM delta.`a`",
        "INSERT INTO csv.`a` VALUES (1)",
        "CREATE TABLE t USING csv OPTIONS (path 'a')",
        "SELECT valid_from csv.`a`",
    ],
)
def test_what_is_not_read_stays(query):
    assert with_copies(query, copied) == query


def test_a_location_is_quoted_for_its_place():
    assert with_copies("FROM csv.`a`", lambda *_: "x`y") == "FROM csv.`x``y`"
    view = "CREATE TEMP VIEW v USING csv OPTIONS (path {})"
    assert with_copies(view.format("'a'"), lambda *_: r"it's\x") == view.format(r"'it\'s\\x'")


@pytest.mark.parametrize("start", ["CREATE VIEW", "create or replace view", "-- why\nALTER VIEW"])
def test_a_lasting_view_may_read_only_what_lasts(start):
    query = f"{start} v AS SELECT * FROM csv.`a`"
    with pytest.raises(ConnectError, match="a lasting view"):
        with_copies(query, copied)
    assert with_copies(query, lambda _, path: path) == query


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_files_outside_of_text_and_comments_change(seed):
    chance = random.Random(seed)
    hidden = ["'{}'", '"{}"', r"'it\'s {}'", "-- it's {}\n", '/* " \n{} */']
    others = ["SELECT", "a - b", "`it's`", "`--`", "''", "a / b * c", "\r\n", "é"]
    for _ in range(100):
        given, expected = [], []
        for _ in range(chance.randrange(12)):
            path = "".join(chance.choices("ab/*.é ", k=chance.randrange(1, 6)))
            template = chance.choice(["FROM", "join", "Using"]) + chance.choice(" \n\t") + "csv.`{}`"
            read = template.format(path)
            if chance.random() < 0.3:
                given.append(read)
                expected.append(template.format(copied("csv", path)))
            else:
                given.append(chance.choice(hidden + others).format(template.format("a")))
                expected.append(given[-1])
        assert with_copies(" ".join(given), copied) == " ".join(expected)
