"""Write out the book's citations and references, for readers who have no Sphinx."""

import re
from dataclasses import dataclass

from mletutor.wording import join_words

CITATION = re.compile(r"\{cite:(?P<form>[tp])\}`(?P<keys>[^`]+)`")
KEY = re.compile(r"(?P<key>[\w-]+)(?:\{(?P<place>[^{}]*)\})?")
ENTRY = re.compile(r"^@\w+\{(?P<key>[\w-]+),$(?P<fields>.*?)^\}", re.MULTILINE | re.DOTALL)
FIELD = re.compile(r"^ *(\w+) *= *\{(.*)\},?$", re.MULTILINE)


@dataclass(frozen=True)
class Publication:
    """An entry of ``references.bib``."""

    fields: dict[str, str]

    @property
    def surnames(self) -> str:
        """The authors as a citation names them."""
        names = [name.partition(",")[0] for name in self.fields["author"].split(" and ")]
        return f"{names[0]} et al." if len(names) > 2 else " and ".join(names)

    def reference(self) -> str:
        """The entry in the list of references, in Markdown."""
        fields = self.fields
        authors = join_words(fields["author"].split(" and "))
        parts = [f"{authors} ({fields['year']})", *self._publication()]
        text = " ".join(part if part[-1] in ".?" else f"{part}." for part in parts)
        if "doi" in fields:
            text += f" [doi:{fields['doi']}](<https://doi.org/{fields['doi']}>)"
        return text

    def _publication(self) -> list[str]:
        fields = self.fields
        title, pages = fields["title"], fields.get("pages")
        if "journal" in fields:
            issue = f"({fields['number']})" if "number" in fields else ""
            journal = f"*{fields['journal']}* {fields.get('volume', '')}{issue}".strip()
            return [title, f"{journal}, {pages}" if pages else journal]
        if "booktitle" in fields:
            parts = [title]
            details = [f"In *{fields['booktitle']}*"]
        else:
            parts = []
            details = [f"*{title}*"]
        labels = {"edition": "{} edition", "volume": "volume {}", "editor": "edited by {}"}
        details += [label.format(fields[name]) for name, label in labels.items() if name in fields]
        if pages:
            details.append(pages)
        issuer = [fields[n] for n in ("type", "institution", "publisher", "address") if n in fields]
        return [*parts, *filter(None, [", ".join(details), ", ".join(issuer)])]


def read_works(bibtex: str) -> dict[str, Publication]:
    """The entries of a BibTeX file that has one field on each line, by key."""
    return {
        entry["key"]: Publication(
            {name: _without_tex(value) for name, value in FIELD.findall(entry["fields"])}
        )
        for entry in ENTRY.finditer(bibtex)
    }


def cite(text: str, works: dict[str, Publication]) -> str:
    """Write each citation as author and year. Several works go in alphabetical order."""

    def written(citation: re.Match[str]) -> str:
        each = []
        for key, place in KEY.findall(citation["keys"]):
            if key not in works:
                raise ValueError(f"{key!r} is cited, but is not in references.bib.")
            who, year = works[key].surnames, works[key].fields["year"]
            when = f"{year}, {place}" if place else year
            each.append(f"{who} ({when})" if citation["form"] == "t" else f"{who}, {when}")
        listed = "; ".join(sorted(each))
        return listed if citation["form"] == "t" else f"({listed})"

    return CITATION.sub(written, text)


def references(text: str, works: dict[str, Publication]) -> str:
    """List the works that a text cites, in alphabetical order."""
    keys = {key for found in CITATION.finditer(text) for key, _ in KEY.findall(found["keys"])}
    return "\n\n".join(sorted((works[key].reference() for key in keys), key=str.casefold))


def _without_tex(value: str) -> str:
    return re.sub("[{}]", "", value).replace("--", "–")
