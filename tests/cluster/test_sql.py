"""connect sql, with PySpark as the judge."""

import base64
import csv
import datetime
import decimal
import io
import json
import math
import os
import pty
import subprocess

import pytest

from support.spark import session, tunnel

AWKWARD = r"""
SELECT * FROM VALUES
  (1, '', 12345678901234567890.123456789012345678BD, 1.0E-10D, true, TIMESTAMP'2024-02-29 23:59:59.123456Z',
   DATE'0001-01-01', X'00FF', array(1, NULL), named_struct('a', CAST(NULL AS INT), 'b', 'x"y'),
   map('k', 1.50BD), 'dup'),
  (2, 'a,"b"\nc\r\td 日本 😀\u001b[31m', -0.000000000000000001BD, double('NaN'), false,
   TIMESTAMP'1969-12-31 23:59:59Z',
   DATE'9999-12-31', binary(repeat('ab', 100)), array(), named_struct('a', 1, 'b', '\n'), map(), 'NULL'),
  (9223372036854775807, NULL, NULL, double('-Infinity'), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  AS t(id, text, exact, float, flag, moment, day, `by``tes`, list, `a.b`, map, other)
"""
QUERY = f"SELECT t.*, other AS text FROM ({AWKWARD}) t ORDER BY id DESC"


def sql(shared, *arguments, **options):
    return shared.cli("connect sql", *shared.target, *arguments, **options)


@pytest.fixture(scope="module")
def expected(shared):
    with tunnel(shared.cli, *shared.target) as up, session(up.url) as spark:
        frame = spark.sql(QUERY)
        return frame.columns, [[plain(cell) for cell in row] for row in frame.collect()]


def plain(value):
    if hasattr(value, "asDict"):
        return value.asDict()
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.timezone.utc)
    return "nan" if isinstance(value, float) and math.isnan(value) else value


def from_text(name, text):
    nested = lambda text: json.loads(text, parse_float=decimal.Decimal) if isinstance(text, str) else text  # noqa: E731
    readers = {
        "id": int,
        "exact": decimal.Decimal,
        "float": float,
        "flag": nested,
        "moment": datetime.datetime.fromisoformat,
        "day": datetime.date.fromisoformat,
        "by`tes": lambda text: base64.b64decode(text, validate=True),
        **dict.fromkeys(["list", "a.b", "map"], nested),
    }
    return None if text is None else plain(readers.get(name, str)(text))


def test_json_lines_match_pyspark(shared, expected):
    columns, rows = expected
    lines = sql(shared, "--format", "jsonl", input=QUERY).stdout.splitlines()
    objects = [json.loads(line, parse_float=decimal.Decimal) for line in lines]
    assert list(objects[0]) == [*columns[:-1], "text_2"]
    assert [[from_text(*pair) for pair in row.items()] for row in objects] == rows
    assert (objects[2]["id"], objects[2]["flag"], objects[2]["list"]) == (1, True, [1, None])


def test_csv_matches_pyspark(shared, expected):
    columns, rows = expected
    (shared.cli.home / "query.sql").write_text(f"-- a comment\n{QUERY};\n")
    command = shared.cli.command("connect sql --format csv --query-file query.sql", *shared.target)
    text = subprocess.check_output(command, env=shared.cli.env, cwd=shared.cli.home).decode()
    # The reader cannot tell "" from an empty field, so it is given a stand-in.
    header, *lines = csv.reader(io.StringIO(text.replace(',"",', ",EMPTY,"), newline=""))
    assert header == columns
    cells = [[{"": None, "EMPTY": ""}.get(cell, cell) for cell in line] for line in lines]
    assert [[from_text(*pair) for pair in zip(header, line, strict=True)] for line in cells] == rows


def test_a_table_has_one_line_a_row_and_no_control_characters(shared):
    lines = sql(shared, QUERY).stdout.split("\n")
    assert lines[4:] == ["(3 rows)", ""]
    assert 'a,"b"\\nc\\x0d\\td 日本 😀\\x1b[31m' in lines[2]
    assert lines[2].endswith('"NULL"')
    assert lines[1].endswith(" NULL")


def test_a_cut_off_result_says_so(shared):
    assert "cut off after 1000 rows" in sql(shared, "SELECT * FROM range(1000000000000)").stdout
    assert "cut off" not in sql(shared, "SELECT * FROM range(3)", "--max-rows", 3).stdout
    assert (
        "cut off after 2 rows"
        in sql(shared, "SELECT * FROM range(3)", "--max-rows", 2, "--format", "csv").stderr
    )
    document = sql(shared, "SELECT * FROM range(3)", "--max-rows", 2, "--output", "json").json
    assert (document["columns"], document["rows"], document["truncated"]) == (["id"], [["0"], ["1"]], True)


def test_commands_and_empty_results(shared):
    assert sql(shared, "CREATE TEMP VIEW v AS SELECT 1").stdout == "OK\n"
    assert sql(shared, "SHOW DATABASES", "--format", "csv").stdout == "namespace\ndefault\n"
    assert sql(shared, "SELECT id FROM range(0)", "--format", "csv").stdout == "id\n"
    other_types = """SELECT INTERVAL 1 DAY, TIMESTAMP_NTZ'2024-01-02 03:04:05', parse_json('{"a":[1]}'),
        NULL, 'x' COLLATE UTF8_LCASE"""
    row = json.loads(sql(shared, other_types, "--format", "jsonl").stdout)
    assert list(row.values()) == ["INTERVAL '1' DAY", "2024-01-02 03:04:05", {"a": [1]}, None, "x"]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT nope FROM range(1)", "UNRESOLVED_COLUMN"),
        ("SELEC 1", "PARSE_SYNTAX_ERROR"),
        ("SELECT 1 / id FROM range(2)", "DIVIDE_BY_ZERO"),
        ("SELECT TRANSFORM(id) USING 'exit 3' AS (x) FROM range(0, 1, 1, 1)", "status 3"),
    ],
)
def test_an_error_comes_without_the_java_stack(shared, query, words):
    error = sql(shared, query, code=1).stderr
    assert words in error
    assert "at org.apache" not in error
    assert "Project" not in error


def test_five_million_rows_stream_in_bounded_memory(shared):
    query = "SELECT id, concat('row ', id) AS label FROM range(5000000)"
    process = subprocess.Popen(
        shared.cli.command("connect sql --format csv", *shared.target, query),
        env=shared.cli.env,
        stdout=subprocess.PIPE,
    )
    assert next(process.stdout) == b"id,label\n"
    for number in range(5_000_000):
        assert next(process.stdout) == b"%d,row %d\n" % (number, number)
        if number == 4_900_000:
            with open(f"/proc/{process.pid}/status") as status:
                peak = int(status.read().split("VmHWM:")[1].split()[0]) / 1024
    assert (process.stdout.read(), process.wait()) == (b"", 0)
    print(f"peak memory: {peak:.0f} MiB")
    assert peak < 140


def test_a_terminal_shows_task_progress(shared):
    ours, theirs = pty.openpty()
    query = "SELECT reflect('java.lang.Thread', 'sleep', id + 700L) FROM range(0, 4, 1, 4)"
    subprocess.run(
        shared.cli.command("connect sql", *shared.target, query),
        env=shared.cli.env,
        stderr=theirs,
        check=True,
    )
    os.close(theirs)
    assert b"tasks " in os.read(ours, 4096)


@pytest.mark.parametrize(
    "key",
    [
        "DATE'2020-01-01'",
        "TIMESTAMP'2024-02-29 23:59:59.123456Z'",
        "TIMESTAMP_NTZ'2024-01-02 03:04:05'",
        "X'00FF'",
        "array(DATE'2020-01-01', NULL)",
        "named_struct('a', X'01')",
        "1.50BD",
        "INTERVAL 1 DAY",
    ],
)
def test_a_maps_key_reads_as_the_same_value_does_at_any_depth(shared, key):
    nested = f"array(named_struct('a`b', map('outer', map({key}, 1)), 'n', 2), NULL)"
    done = sql(
        shared, f"SELECT array({key}) AS value, map({key}, 1) AS flat, {nested} AS deep", "--format", "jsonl"
    )
    row = json.loads(done.stdout, parse_float=str)
    (value,), ((text, _),) = row["value"], row["flat"].items()
    assert (text if isinstance(value, str) else json.loads(text)) == value
    assert row["deep"] == [{"a`b": {"outer": row["flat"]}, "n": 2}, None]


def test_every_row_of_a_single_column_arrives(shared):
    text = sql(shared, "SELECT * FROM VALUES ('a'), (NULL), (' '), ('b') AS t(x)", "--format", "csv").stdout
    assert [row["x"] for row in csv.DictReader(io.StringIO(text))] == ["a", "", " ", "b"]


SPREADSHEET = """SELECT 'café 日本' AS `=name`, '=1+1' AS formula, '-2+3' AS minus, '007' AS code,
    -5 AS number, 'a;=1+1' AS split, DATE'2024-01-02' AS day"""


def test_a_spreadsheets_csv_keeps_text_as_text_and_plain_csv_stays_exact(shared):
    def output(name):
        return subprocess.check_output(
            shared.cli.command(f"connect sql --format {name}", *shared.target, SPREADSHEET),
            env=shared.cli.env,
        )

    assert output("excel").decode() == (
        "\ufeff'=name,formula,minus,code,number,split,day\r\n"
        "café 日本,'=1+1,'-2+3,'007,-5,\"a;=1+1\",2024-01-02\r\n"
    )
    assert output("csv").decode().endswith("\ncafé 日本,=1+1,-2+3,007,-5,a;=1+1,2024-01-02\n")


def test_a_statement_that_nests_too_deeply_gets_a_message(shared):
    error = sql(shared, input="SELECT " + "(" * 5000 + "1" + ")" * 5000, code=1).stderr
    assert "nests too deeply" in error


@pytest.mark.parametrize("limit", ["-n 8", "-n 16", "-v 100000", "-v 200000"])
def test_a_low_limit_is_named_and_nothing_aborts(shared, limit):
    command = shared.cli.command("connect sql --timeout 10", *shared.target, "SELECT 1")
    done = subprocess.run(
        ["/bin/sh", "-c", f'ulimit {limit} && exec "$@"', "-", *command],
        env=shared.cli.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or (done.returncode != 134 and f"ulimit {limit[:2]}" in done.stderr), (
        done.stderr
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_script_runs_whole_with_any_line_ends(shared, tmp_path, ending):
    script = tmp_path / "script.sql"
    script.write_bytes(
        "SELECT 1 AS a;\n-- c\nSELECT 2 -- d\nAS a;\nSELECT oops;".replace("\n", ending).encode()
    )
    done = shared.cli("connect sql --format jsonl", *shared.target, "--query-file", script, code=1)
    assert done.stdout == '{"a":1}\n{"a":2}\n' and "script.sql:5: " in done.stderr
