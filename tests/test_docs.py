"""Every Python block of the README and the docs runs, and `print(...)  # text` prints that text.

A block whose title is a path is not run, but must be an excerpt of that file.
"""

import ast
import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scratch_database import mysql_login, scratch_mysql, scratch_postgres

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs/index.md", *sorted(ROOT.glob("docs/*/**/*.md"))]
BLOCK = re.compile(r"^```(?:python|py)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXCERPT = re.compile(r'^```\w+ title="([^"]+/[^"]+)"\n(.*?)^```$', re.MULTILINE | re.DOTALL)
POSTGRES_URL = re.compile(r"(postgresql(?:\+\w+)?)://[^\"']*")
MYSQL_URL = "mysql://shop:secret@localhost/shop"
MYSQL_LOGIN = 'host="localhost", user="shop", password="secret", database="shop"'
PROMISED_OUTPUT = re.compile(r"\bprint\(.*\)  # (.*)")


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        (f"{name_of(page)}:{text.count(chr(10), 0, block.start()) + 1}", block[1])
        for block in BLOCK.finditer(text)
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=name_of)
def test_the_code_runs(page, tmp_path, request):
    blocks = blocks_of(page)
    with contextlib.ExitStack() as stack:
        if any(POSTGRES_URL.search(source) for _, source in blocks):
            url = stack.enter_context(scratch_postgres(request.getfixturevalue("postgres_url")))
            location = url.removeprefix("postgresql")
            blocks = [
                (label, POSTGRES_URL.sub(lambda old: old[1] + location, code)) for label, code in blocks
            ]
        if any(MYSQL_URL in source for _, source in blocks):
            url = stack.enter_context(scratch_mysql(request.getfixturevalue("servers").url("mariadb")))
            login = f"**{mysql_login(url)}"
            blocks = [
                (label, code.replace(MYSQL_URL, url).replace(MYSQL_LOGIN, login)) for label, code in blocks
            ]
        (tmp_path / "blocks.json").write_text(json.dumps(blocks))
        command = [sys.executable, Path(__file__).with_name("run_page.py"), "blocks.json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=90, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    printed = iter(done.stdout.splitlines())
    for label, source in blocks:
        for promised in PROMISED_OUTPUT.findall(source):
            assert promised in printed, f"{label} does not print {promised!r}:\n{done.stdout}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "-m asyncio" in page.read_text(encoding="utf-8")], ids=name_of
)
def test_the_code_can_be_pasted_at_the_prompt(page):
    """Before Python 3.13, a blank line ends a compound statement there, and nothing else does."""
    for label, source in blocks_of(page):
        lines, is_a_file = source.split("\n"), re.match(r"# \w+\.py", source)
        for node in () if is_a_file else ast.parse(source).body:
            if hasattr(node, "body"):
                assert lines.index("", node.lineno) == node.end_lineno, f"{label}, line {node.lineno}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("path", "excerpt"),
    [
        pytest.param(path, excerpt, id=f"{name_of(page)}-{Path(path).name}")
        for page in PAGES
        for path, excerpt in EXCERPT.findall(page.read_text(encoding="utf-8"))
    ],
)
def test_an_excerpt_equals_its_source(path, excerpt):
    # The formatter lays a method out anew when it stands alone.
    assert " ".join(excerpt.split()) in " ".join((ROOT / path).read_text(encoding="utf-8").split())
