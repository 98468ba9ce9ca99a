"""Unpacks the released commit from the repository's history, for the tests and the benchmarks."""

import os
import subprocess
import tomllib
from pathlib import Path

from filelock import FileLock

COMMIT = "00f2a36"
REPOSITORY = Path(__file__).parents[2]


def unpack(folder):
    """Return a copy of the released commit inside `folder`. Only the first call for a folder makes it."""
    root, partial = Path(folder, "released"), Path(folder, "released.partial")
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            git = subprocess.run(["git", "archive", COMMIT], cwd=REPOSITORY, capture_output=True, check=False)
            if git.returncode:
                raise RuntimeError(
                    f"Cannot read the released commit {COMMIT}: {git.stderr.decode().strip()}. "
                    "This needs a clone with its history. In a shallow one, run `git fetch --unshallow`."
                )
            partial.mkdir(exist_ok=True)
            subprocess.run(["tar", "-x"], cwd=partial, input=git.stdout, check=True)
            for file in partial.glob("portqueue-*/pyproject.toml"):
                _write_metadata(tomllib.loads(file.read_text())["project"], file.with_name("src"))
            partial.rename(root)
    return root


def _write_metadata(project, source):
    """Hide the installed distribution's entry points, which may name modules that the release lacks."""
    name, version = project["name"], project["version"]
    folder = source / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    plugins = project.get("entry-points", {}).get("portqueue", {})
    lines = ["[portqueue]", *(f"{plugin} = {module}" for plugin, module in plugins.items())]
    (folder / "entry_points.txt").write_text("\n".join(lines))


def environment(root):
    """Return the environment of a process that is to import PortQueue from the checkout at `root`."""
    sources = sorted(map(str, root.glob("portqueue-*/src")))
    # An installed package has bytecode, so a process must not compile all that it imports.
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return {**inherited, "PYTHONPATH": os.pathsep.join(sources), "PORTQUEUE_CHECKOUT": str(root)}
