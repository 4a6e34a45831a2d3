"""Each part imports only those before it, and the helper meets the tutor only at its doors."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import mlecourse as mle

ROOT = Path(__file__).parents[1]
HELPER = ["datasets", "common", "inputs", "numerics", "inference", "models", "plots"]
TUTOR = [
    *[
        "course",
        "wording",
        "mathjax",
        "algebra",
        "checking",
        "symbolic",
        "derivations",
        "exercises",
    ],
    *["tables", "students", "roster", "workbook", "sheets", "grading", "cli"],
]
DOORS = {"__init__", "__main__", "exercises", "workbook", "teaching"}
FILES = sorted([*ROOT.glob("mlecourse/**/*.py"), *ROOT.glob("mletutor/**/*.py")])


def parts(path):
    return path.relative_to(ROOT).with_suffix("").parts


def imports(path):
    """Yield what a file imports from the two packages, each as the parts of its dotted name."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = parts(path)[: -node.level]
            if node.module:
                base += tuple(node.module.split("."))
            names = [(*base, alias.name) for alias in node.names]
        yield from (name for name in names if name[0] in ("mlecourse", "mletutor"))


@pytest.mark.parametrize(("package", "order"), [("mlecourse", HELPER), ("mletutor", TUTOR)])
def test_a_part_imports_only_those_before_it(package, order):
    for path in FILES:
        home, part, *_ = parts(path)
        if home != package or part == "__init__" or (home == "mlecourse" and part in DOORS):
            continue
        allowed = order[: order.index(part) + 1]
        for name in imports(path):
            where = f"{path.relative_to(ROOT)} imports {'.'.join(name)}"
            if name[0] == package:
                assert name[1] in allowed, where
            else:
                assert package == "mletutor", where
                assert len(name) == 1 or (len(name) == 2 and name[1] in mle.__all__), where


def test_no_modules_import_one_another_in_a_circle():
    modules = {tuple(p for p in parts(path) if p != "__init__"): path for path in FILES}
    graph = {
        module: {name if name in modules else name[:-1] for name in imports(path)}
        for module, path in modules.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(modules)


def test_a_leading_underscore_means_that_no_other_file_uses_the_name():
    for path in FILES:
        for name in [parts(path), *imports(path)]:
            assert not any(p.startswith("_") and not p.endswith("__") for p in name), path
