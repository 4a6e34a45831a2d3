"""Read, typeset and mark typed algebra. Text is parsed, and never executed.

This folder also runs in the reader's browser, so it imports nothing but `math` and types.
Text becomes `tokens`, `lines`, `clauses` and their `sides`, which `syntax` parses. Each clause has
a name (`labels`) and may offer an answer (`offers`); `answers` takes one, and `marking` marks it.
"""

from .marking import Marker, Verdict
from .spellings import in_letters
from .syntax import parse
from .tokens import UnreadableError
from .typeset import tex
from .values import Tree, Values, evaluate

__all__ = [
    "Marker",
    "Tree",
    "UnreadableError",
    "Values",
    "Verdict",
    "evaluate",
    "in_letters",
    "parse",
    "tex",
]
