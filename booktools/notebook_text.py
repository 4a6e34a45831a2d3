"""Print a notebook as plain text, which is what git compares. It needs only Python itself."""

import json
import sys
from pathlib import Path


def notebook_as_text(content: str) -> str:
    """Each cell's source, under a line with its id and then its metadata."""
    try:
        cells = json.loads(content)["cells"]
    except json.JSONDecodeError:  # as in the middle of a merge
        return content
    lines = []
    for cell in cells:
        lines.append(f"%% {cell['cell_type']} {cell.get('id', '')}")
        if cell["metadata"]:
            lines.append(json.dumps(cell["metadata"], ensure_ascii=False, indent=1))
        if cell.get("outputs"):
            lines.append("(with stored outputs)")
        lines += ["".join(cell["source"]), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(notebook_as_text(Path(sys.argv[1]).read_text("utf-8")).encode())
