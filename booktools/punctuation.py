"""Keep a formula and the punctuation after it on one line."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from mletutor.mathjax import CLOSING


class TiePunctuationToFormulas(SphinxPostTransform):
    """A browser may break the line after any formula, and start the next with a full stop."""

    default_priority = 40

    def run(self, **kwargs: Any) -> None:
        for formula in list(self.document.findall(nodes.math)):
            sentence = formula.parent
            place = sentence.index(formula)
            after = sentence[place + 1] if place + 1 < len(sentence) else None
            if isinstance(after, nodes.Text) and (marks := CLOSING.match(after)):
                tied = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["text-nowrap"])
                sentence[place : place + 2] = [tied, nodes.Text(after[marks.end() :])]


def setup(app: Sphinx) -> None:
    app.add_post_transform(TiePunctuationToFormulas)
