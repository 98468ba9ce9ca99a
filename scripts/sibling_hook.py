"""The root wheel's build hook, which makes `pip install .` take the other packages from this checkout."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.requirements import Requirement


class SiblingHook(BuildHookInterface):  # type: ignore[type-arg]
    """Refers to each of our packages by its folder where that exists, and else by this very version."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Rewrite the requirements in place, before hatchling writes them into the wheel."""
        project = self.metadata.core
        always = {Requirement(text).name for text in project.dependencies}
        for requirements in project.optional_dependencies.values():
            self._add_indirect(requirements, always)
        for requirements in (project.dependencies, *project.optional_dependencies.values()):
            requirements[:] = map(self._prefer_sibling, requirements)

    def _add_indirect(self, requirements: list[str], always: set[str]) -> None:
        """Name the siblings that these need too, or pip would look for them on an index."""
        named = always | {Requirement(text).name for text in requirements}
        for text in requirements:  # It grows meanwhile.
            package = Requirement(text).name
            if package not in always and (file := Path(self.root, package, "pyproject.toml")).is_file():
                hatch = tomllib.loads(file.read_text(encoding="utf-8"))["tool"]["hatch"]
                given = hatch["metadata"]["hooks"]["custom"]["dependencies"]
                needed = {Requirement(each).name for each in given} - named
                requirements.extend(sorted(name for name in needed if name.startswith("portqueue-")))
                named |= needed

    def _prefer_sibling(self, text: str) -> str:
        requirement = Requirement(text)
        folder = Path(self.root, requirement.name)
        extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
        if (folder / "pyproject.toml").is_file():
            return f"{requirement.name}{extras} @ {folder.resolve().as_uri()}"
        return f"{requirement.name}{extras}=={self.metadata.version}"
