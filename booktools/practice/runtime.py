"""Pack Brython and the marker into one script, for the page to run in a worker."""

import ast
import json
from importlib.resources import files
from pathlib import Path

from mletutor import algebra

LIBRARY = ("math", "_json")  # all that is needed of Brython's 5 MB standard library
ONLY_FOR_TYPES = ("__future__", "typing", "collections.abc", "key")

# Brython looks for its own address, and a worker made from a string has none. It fetches nothing.
PREFACE = 'globalThis.__BRYTHON__ = { brython_path: "file:///" };\n'
START = """
__BRYTHON__.loadBrythonPackage(%s);
__BRYTHON__.runPythonSource(%s, "worker");
onmessage = ({ data }) => postMessage(respond(data));
"""


class _WithoutTypes(ast.NodeTransformer):
    """Drop what only a reader or a type checker needs, since the browser must compile the rest."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        if ast.get_docstring(node):
            node.body.pop(0)
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value or ast.Constant(None), lineno=node.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in ONLY_FOR_TYPES else node


def _source(path: Path) -> str:
    return ast.unparse(_WithoutTypes().visit(ast.parse(path.read_text(encoding="utf-8"))))


def script() -> str:
    """A script that hands the worker's source to the page.

    A page opened from disk may neither fetch a file nor start a worker from one. It may load a
    script, and start a worker from a string.
    """
    brython = files("brython") / "data"
    listing = (brython / "brython_stdlib.js").read_text(encoding="utf-8")
    library = json.JSONDecoder().raw_decode(listing, listing.index("{"))[0]
    modules = {name: library[name] for name in LIBRARY}
    for path in sorted(Path(algebra.__file__).parent.glob("*.py")):
        if path.stem == "__init__":
            modules["algebra"] = [".py", _source(path), [], 1]  # the 1 marks a package
        else:
            modules[f"algebra.{path.stem}"] = [".py", _source(path), []]
    worker = _source(Path(__file__).with_name("worker.py"))
    start = START % (json.dumps(modules), json.dumps(worker))
    source = PREFACE + (brython / "brython.js").read_text(encoding="utf-8") + start
    return f"mlePractice.python = {json.dumps(source)};\n"
