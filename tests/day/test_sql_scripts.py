"""Scripts and the prompt of `connect sql`."""

import csv
import io
import json

import pexpect

SCRIPT = r"""-- a comment; with a semicolon
SET spark.sql.scripting.enabled = true;
CREATE TEMP VIEW `a;b` AS SELECT 'x;\'y' AS begin, r'\' AS end; /* nor /* here; */ ; */
SELECT * FROM `a;b`;
BEGIN
  DECLARE n INT DEFAULT 0;
  WHILE n < 2 DO SET n = n + 1; END WHILE;
  IF n = 2 THEN BEGIN SELECT CASE WHEN n > 1 THEN 'two' END AS begin, 'z' AS end; END; END IF;
END;
SELECT 1 AS other
"""


def test_a_script_runs_in_one_session_and_machine_formats_stay_whole(server):
    lines = server.cli("connect sql a --format jsonl", input=SCRIPT).stdout.splitlines()
    assert list(map(json.loads, lines)) == [
        {"begin": "x;'y", "end": "\\"},
        {"begin": "two", "end": "z"},
        {"other": 1},
    ]
    done = server.cli("connect sql a --format csv", input=SCRIPT)
    assert list(csv.reader(io.StringIO(done.stdout))) == [["begin", "end"], ["x;'y", "\\"], ["two", "z"]]
    assert "other columns than the first" in done.stderr
    document = server.cli.json("connect sql a", SCRIPT.partition("\n")[2])
    assert len(document["results"]) == 5 and document["rows"] == [["1"]]


def test_a_script_stops_at_its_first_error_and_names_the_place(server):
    (server.cli.home / "job.sql").write_text(
        "SELECT 'before';\r\n\r\n-- next\r\nSELECT absent;\r\nSELECT 'after';"
    )
    done = server.cli("connect sql a --query-file job.sql", code=1)
    assert "before" in done.stdout and "after" not in done.stdout
    assert "job.sql:4: [UNRESOLVED_COLUMN" in done.stderr


def test_the_prompt_edits_completes_cancels_and_remembers(server):
    def start():
        program, *arguments = server.cli.command("connect sql a")
        terminal = pexpect.spawn(
            program,
            arguments,
            env=server.cli.env | {"TERM": "xterm", "LANG": "C.UTF-8"},
            encoding="utf-8",
            timeout=90,
        )
        terminal.expect("sql> ")
        return terminal

    def answer(keys, expected):
        terminal.send(keys)
        terminal.expect(expected)
        terminal.expect("sql> ")

    terminal = start()
    terminal.send("CREATE TEMP VIEW readings AS\r")
    terminal.expect(r"\.\.\.> ")
    answer("SELECT 6 * 7 AS celsius, 'é;' AS city;\r", r"OK\s+Time: \d")
    answer("SELECT * FROM rea\t WHERE cel\t > 0;\r", r"42\s+é;")
    answer("SELECT nonsense;\r", "UNRESOLVED_COLUMN")
    answer("half a line\x03", "\n")
    terminal.send("SELECT reflect('java.lang.Thread', 'sleep', 600000L) FROM range(0, 1, 1, 1);\r")
    terminal.expect("tasks 0/1")
    answer("\x03", "Cancelled")
    answer(
        "SELECT sum(id) + max(celsius) FROM range(10), readings;\r", "87"
    )  # the one executor is free again
    answer("SELECT 1000 + 234;\r", "1234")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    terminal = start()
    answer("\x1b[A\r", "1234")
    terminal.close()
    assert (server.cli.home / ".local/state/spark-on-k8s/sql-history").stat().st_mode & 0o077 == 0
