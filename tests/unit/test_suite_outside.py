"""`portqueue conformance` runs without this project's pytest settings, which mark async code by themselves."""

import ast
from pathlib import Path

from portqueue import conformance


def test_every_async_test_and_fixture_is_marked():
    unmarked = []
    for file in Path(conformance.__file__).parent.glob("*.py"):
        source = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.AsyncFunctionDef) and (
                any(ast.unparse(each).startswith("pytest.fixture") for each in node.decorator_list)
                or (node.name.startswith("test_") and "mark.asyncio" not in source)
            ):
                unmarked.append((file.name, node.name))
    assert unmarked == []
