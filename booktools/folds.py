"""Fold solutions, review answers and side roads in native ``<details>``, which need no script."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator
from sphinx_exercise.nodes import solution_node

logger = logging.getLogger(__name__)


class Details(nodes.General, nodes.Element):
    """A fold. Its first child is a `Summary`."""


class Summary(nodes.General, nodes.TextElement):
    """The line of a fold that is always in view."""


class MoveCodeIntoSolutions(SphinxPostTransform):
    """Put each code cell tagged ``solution`` inside the solution just before it.

    A directive cannot span cells, so in the notebook the two are only neighbours.
    """

    default_priority = 30  # after sphinx-exercise has given solutions their titles

    def run(self, **kwargs: Any) -> None:
        for cell in list(self.document.findall(nodes.container)):
            if "tag_solution" not in cell["classes"]:
                continue
            solution = cell.previous_sibling()
            if isinstance(solution, solution_node):
                cell.parent.remove(cell)
                solution.append(cell)
            else:
                logger.warning("a cell tagged 'solution' must follow a solution", location=cell)


class FoldDropdowns(SphinxPostTransform):
    """Turn each box of class ``dropdown`` into a fold."""

    default_priority = 31

    def run(self, **kwargs: Any) -> None:
        for box in list(self.document.findall(nodes.Element)):
            if isinstance(box, nodes.Admonition) and "dropdown" in box["classes"]:
                title, *body = box.children
                fold = Details("", Summary("", "", *title.children), *body, ids=box["ids"])
                fold["classes"] = ["solution" if isinstance(box, solution_node) else "answer"]
                box.parent.replace(box, fold)


class FoldSideRoads(SphinxPostTransform):
    """Fold each section whose heading ends in "(optional)", after its opening paragraph."""

    default_priority = 32

    def run(self, **kwargs: Any) -> None:
        for section in list(self.document.findall(nodes.section)):
            if section.children and section[0].astext().endswith("(optional)"):
                summary = Summary("", "Read this section")
                section[2:] = [Details("", summary, *section[2:], classes=["side-road"])]


def open_element(writer: HTML5Translator, node: Details | Summary) -> None:
    writer.body.append(writer.starttag(node, node.tagname.lower()))


def close_element(writer: HTML5Translator, node: Details | Summary) -> None:
    writer.body.append(f"</{node.tagname.lower()}>\n")


def setup(app: Sphinx) -> None:
    for node in (Details, Summary):
        app.add_node(node, html=(open_element, close_element))
    app.add_post_transform(MoveCodeIntoSolutions)
    app.add_post_transform(FoldDropdowns)
    app.add_post_transform(FoldSideRoads)
