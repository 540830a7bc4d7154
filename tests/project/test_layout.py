"""The rules that keep `core` free of Blender, and the extension within its platform's terms."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

import raylens

CHECKOUT = Path(__file__).resolve().parents[2]
BLENDER_MODULES = {
    "addon_utils",
    "blf",
    "bmesh",
    "bpy",
    "bpy_extras",
    "gpu",
    "gpu_extras",
    "mathutils",
}
FORBIDDEN = {"threading", "_thread", "concurrent", "socket", "http", "ssl", "ensurepip"}


def sources(*folders):
    return [path for folder in folders for path in sorted((CHECKOUT / folder).rglob("*.py"))]


def imports(path):
    """The top-level name of each absolute import, and the path of each relative one."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            yield path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def settings(name):
    return tomllib.loads((CHECKOUT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize(("folder", "also"), [("core", set()), ("addon", BLENDER_MODULES)])
def test_imports_point_from_addon_to_core_and_no_further(folder, also):
    allowed = (sys.stdlib_module_names - FORBIDDEN) | {"numpy"} | also
    reach = CHECKOUT / "core" if folder == "core" else CHECKOUT
    strays = [
        (path.name, name)
        for path in sources(folder)
        for name in imports(path)
        if not (name.is_relative_to(reach) if isinstance(name, Path) else name in allowed)
    ]
    assert strays == []


def test_nothing_runs_text_as_code_or_changes_the_import_system():
    banned = re.compile(r"(?<![\w.])(eval|exec)\(|sys\.path\b|sys\.modules\[")
    assert [p.name for p in sources("core", "addon") if banned.search(p.read_text("utf-8"))] == []


def test_the_wheel_lists_every_package():
    folders = {path.parent.relative_to(CHECKOUT) for path in sources("core", "addon")}
    packages = {"raylens", *(".".join(["raylens", *folder.parts]) for folder in folders)}
    assert set(settings("pyproject.toml")["tool"]["setuptools"]["packages"]) == packages


def test_the_manifest_the_wheel_and_the_changelog_name_one_version():
    version = settings("blender_manifest.toml")["version"]
    assert settings("pyproject.toml")["project"]["version"] == raylens.__version__ == version
    assert (
        re.search(r"^## (\S+)", (CHECKOUT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version
    )


def test_links_in_the_docs_lead_somewhere():
    broken = [
        (page.name, link)
        for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
        if not (page.parent / link).exists()
    ]
    assert broken == []
