"""A student's functions as one text, which can be edited and run in the sandbox."""

import ast
import copy
import inspect
import textwrap
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mletutor.checking.source import Source


class Replacement(NamedTuple):
    """New text for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


Edit = tuple[Replacement, ...]


class Program:
    """The code of an answer and of its helpers, the answer first."""

    def __init__(self, sources: list[Source]) -> None:
        function = sources[0].function
        self.namespace = {**function.__globals__, "_np": np}  # a name that no student hides
        if function.__closure__:
            self.namespace |= inspect.getclosurevars(function).nonlocals
        self._origins: list[tuple[Source, int]] = []
        self._name = self._name_of(sources[0])
        lines: list[str] = []
        for source in sources:
            text = source.text
            if isinstance(source.tree, ast.Lambda):
                text = f"{self._name_of(source)} = ({text})"
            own = textwrap.dedent(text).split("\n")
            self._origins += [(source, source.tree.lineno + line) for line in range(len(own))]
            lines += own
        self.lines = lines
        self.text = "\n".join(lines) + "\n"
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(self.text)
        self._starts = np.cumsum([0, *(len(line) + 1 for line in lines)]).tolist()
        self._names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }

    def _name_of(self, source: Source) -> str:
        if isinstance(source.tree, ast.FunctionDef):
            return source.tree.name
        names = (name for name, value in self.namespace.items() if value is source.function)
        return next(names, "_answer")

    def offset(self, line: int, column: int) -> int:
        """The position in `text` of a character, with lines counted from 1."""
        return self._starts[line - 1] + column

    def span(self, node: Any) -> tuple[int, int]:
        """Where a node starts and ends. Syntax trees count their columns in bytes."""
        start, end = (
            self.offset(line, len(self.lines[line - 1].encode()[:column].decode()))
            for line, column in [
                (node.lineno, node.col_offset),
                (node.end_lineno, node.end_col_offset),
            ]
        )
        return start, end

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def replace(self, node: ast.AST, text: str) -> Edit:
        return (Replacement(*self.span(node), text),)

    def places(self, edit: Edit) -> set[int]:
        """The lines that an edit changes, not counting where a moved line goes."""
        return {self.text.count("\n", 0, start) for start, _, text in edit if text == edit[0].text}

    def line(self, place: int) -> str:
        """One of `places`, as the student wrote it."""
        source, line = self._origins[place]
        return source.line(line)

    def compiled(self, edit: Edit) -> Callable[..., Any] | None:
        """The answer after an edit, unless the changes overlap or the result is not Python."""
        text, limit = self.text, len(self.text)
        for start, end, new in sorted(edit, reverse=True):
            if end > limit:
                return None
            text, limit = text[:start] + new + text[end:], start
        namespace = dict(self.namespace)
        for name in self._names & namespace.keys():
            if isinstance(namespace[name], list | dict | set | np.ndarray):
                namespace[name] = copy.copy(namespace[name])  # so that one edit spoils no other
        try:
            with warnings.catch_warnings(action="ignore"):
                code = compile(text, "<edited>", "exec", dont_inherit=True)
            exec(code, namespace)
            return namespace[self._name]
        except Exception:
            return None
