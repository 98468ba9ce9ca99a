"""`portqueue conformance` runs without our pytest settings, under which async code needs no mark."""

import ast
from pathlib import Path

from portqueue import conformance


def lacks_mark(function, file, source):
    if any(ast.unparse(each).startswith("pytest.fixture") for each in function.decorator_list):
        return True
    return (
        file.name.startswith("test_") and function.name.startswith("test_") and "mark.asyncio" not in source
    )


def test_every_async_test_and_fixture_is_marked():
    sources = {
        file: file.read_text(encoding="utf-8") for file in Path(conformance.__file__).parent.glob("*.py")
    }
    assert not [
        (file.name, node.name)
        for file, source in sources.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.AsyncFunctionDef) and lacks_mark(node, file, source)
    ]
