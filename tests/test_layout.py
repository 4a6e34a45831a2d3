"""Each part of the package imports only those before it, and only through their public names."""

import ast
import importlib
from pathlib import Path

import pytest

import mlecourse as mle

ROOT = Path(mle.__file__).parent
PARTS = ["datasets", "statistics", "plots", "checking", "exercises", "teaching"]
LAYERS = ["_common", "_inputs", "_numerics", "_inference", "_models"]


def imports(folder):
    """Yield each file's imports from the package, as the file and the whole dotted name."""
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                folders = ("mlecourse", *path.relative_to(ROOT).parts)
                base = [*folders[: -node.level], *[node.module] * bool(node.module)]
                names = [".".join([*base, alias.name]) for alias in node.names]
            for package, *rest in (name.split(".") for name in names):
                if package == "mlecourse":
                    yield path.relative_to(ROOT), rest


def test_every_folder_is_a_part():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(PARTS)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_the_public_names_of_those_before_it(part):
    for path, name in imports(ROOT / part):
        where = f"{path} imports {'.'.join(['mlecourse', *name])}"
        if not name:
            assert part == PARTS[-1], f"{where}, and with it every part"
            continue
        home = name[0] if name[0] in PARTS else getattr(mle, name[0]).__module__.split(".")[1]
        assert home in PARTS[: PARTS.index(part) + 1], where
        if name[0] != part and name[1:]:
            module = importlib.import_module(".".join(["mlecourse", *name[:-1]]))
            assert hasattr(module, "__path__"), f"{where}, from behind the package's __init__"
            assert not any(piece.startswith("_") for piece in name), where
            assert name[-1] in getattr(module, "__all__", name), where


def test_the_layers_of_the_statistics():
    for path, name in imports(ROOT / "statistics"):
        if (layer := Path(path.parts[1]).stem) != "__init__":
            assert name[1] in LAYERS[: LAYERS.index(layer) + 1], f"{path} imports {name[1]}"
