"""Take each link of the glossary past its section's heading, to the term in bold."""

from pathlib import PurePosixPath
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform


def key(term: str) -> str:
    """What a heading of the glossary has in common with the same term in a sentence."""
    return nodes.make_id(term).removesuffix("s")


def note_definitions(app: Sphinx, doctree: nodes.document) -> None:
    """Give each bold term an id, and note it under the section or exercise that holds it."""
    definitions: dict[str, dict[str, str]] = {}
    for bold in doctree.findall(nodes.strong):
        holder = bold.parent
        while holder.parent and not (isinstance(holder, nodes.section) or "target_label" in holder):
            holder = holder.parent
        for anchor in [holder["target_label"]] if "target_label" in holder else holder["ids"]:
            terms = definitions.setdefault(anchor, {})
            if (term := key(bold.astext())) and term not in terms:
                terms[term] = f"{anchor}_{term}"
                bold["ids"].append(terms[term])
    app.env.metadata[app.env.docname]["definitions"] = definitions


class LinkToDefinitions(SphinxPostTransform):
    default_priority = 20  # after the links have been resolved

    def run(self, **kwargs: Any) -> None:
        for glossary in self.document.findall(addnodes.glossary):
            for entry in glossary.findall(nodes.definition_list_item):
                names = entry[0].astext().split(" (") + [
                    bold.astext() for bold in entry.findall(nodes.strong)
                ]
                for link in entry.findall(nodes.reference):
                    self.sharpen(link, [nodes.make_id(name) for name in names])

    def sharpen(self, link: nodes.reference, names: list[str]) -> None:
        page, _, anchor = link.get("refuri", "").partition("#")
        source = PurePosixPath(self.env.docname).parent / PurePosixPath(page).stem
        terms = self.env.metadata.get(str(source), {}).get("definitions", {}).get(anchor, {})
        for name in names:
            # The chapter may have only "hurdle" in bold, for the glossary's "Hurdle model".
            if found := [term for term in terms if name.startswith(term)]:
                link["refuri"] = f"{page}#{terms[max(found, key=len)]}"
                return


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", note_definitions)
    app.add_post_transform(LinkToDefinitions)
