"""Help, usage errors, and the docs' agreement with both."""

import re
import shlex
import sys

import pytest

from support.cli import BINARY, ROOT
from support.programs import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def command_paths(offline):
    return re.findall(r"^  ([a-z]+(?: [a-z]+)*)  +[A-Z]", offline("--help").stdout, re.MULTILINE)


def test_the_version_has_one_source(offline):
    assert offline("--version").stdout == f"spark-on-k8s {(ROOT / 'VERSION').read_text()}"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("conect up", "did you mean connect"),
        ("up", "did you mean `connect up`"),
        ("connect server", "Commands:"),
        ("connect server status", "SERVER is required"),
        ("namespace setup --dry-run", "--namespace is required"),
        ("connect server status a b", 'unexpected argument "b"'),
        ("connect server status r.json", "cannot read the receipt r.json"),
        ("connect server list", "no cluster is configured"),
        ("connect run a python", "put -- before"),
        ("connect run a -- pyhton", '"pyhton" was not found'),
        ("connect sql a --format xml q", "table, csv"),
        ("apps prune --include-active", "--older-than"),
    ],
)
def test_a_usage_error_exits_2_and_prints_no_document(offline, words, message):
    done = offline(words, code=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_an_empty_value_does_not_fall_back_to_a_default(offline):
    assert "must not be empty" in offline("connect down --context", "", code=2).stderr
    assert "must not be empty" in offline("connect down", "", code=2).stderr


def test_every_command_line_in_the_help_and_the_docs_uses_real_flags(offline):
    helps = {path: offline(f"{path} --help").stdout for path in command_paths(offline)}
    assert len(helps) >= 17
    assert all("Examples:\n  spark-on-k8s " in text for text in helps.values())
    for text in [*helps.values(), *(page.read_text() for page in PAGES)]:
        for line in re.findall(r"^ *(?:\$ )?spark-on-k8s ([a-z].*)", text.replace("\\\n", ""), re.MULTILINE):
            (path,) = [path for path in helps if line.startswith(path)]
            flags = {
                word
                for word in shlex.split(re.split(r" -- | \| ", line)[0], comments=True)
                if word.startswith("--")
            }
            assert flags - {"--help"} <= set(re.findall(r"--[a-z0-9-]+", helps[path])), line


def test_the_generated_reference_and_python_types_are_current():
    run(sys.executable, ROOT / "scripts/generate.py", BINARY, "--check")


def test_every_flag_that_a_finding_names_exists(offline):
    flags = set(
        re.findall(
            r"--[a-z-]+", offline("connect up --help").stdout + offline("connect server wait --help").stdout
        )
    )
    table = offline("reference findings").stdout
    named = set(re.findall(r"`(--[A-Za-z-]+)", table))
    assert len(named) > 25
    assert {flag.replace("ROLE", role) for flag in named for role in ("driver", "executor")} <= flags


def test_links_between_pages_lead_somewhere():
    def leads_somewhere(page, path, anchor):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
        return (
            anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            if anchor
            else target.exists()
        )

    pages = [*PAGES, ROOT / "CHANGELOG.md"]
    links = [
        (page, *link)
        for page in pages
        for link in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text())
    ]
    assert links
    assert [(page.name, *link) for page, *link in links if not leads_somewhere(page, *link)] == []
