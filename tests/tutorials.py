"""Turn a tutorial's page into a notebook, and write the notebook's outputs back into the page.

A block of Python or shell code is a cell. A block with a title is a file that the reader saves. A text block or a
picture right below a cell is that cell's output.
"""

import base64
import re
from pathlib import Path
from typing import NamedTuple

from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

BLOCK = re.compile(
    r'```(?P<language>python|sh|yaml)(?: title="(?P<file>[^"]+)")?\n(?P<code>.*?)```\n'
    r"(?:\n```text\n(?P<text>.*?)```\n|\n!\[[^]]*\]\((?P<picture>[^)]+)\)\n)?",
    re.DOTALL,
)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class Outputs(NamedTuple):
    page: str  # with the printed text of each cell below it
    pictures: dict[str, bytes]  # by their links


def notebook_of(page: str) -> NotebookNode:
    cells = []
    start = 0
    for block in BLOCK.finditer(page):
        cells += [new_markdown_cell(page[start : block.start()].strip()), new_code_cell(_source(block))]
        start = block.end()
    cells.append(new_markdown_cell(page[start:].strip()))
    cells = [cell for cell in cells if cell.source]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # the default is random
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def run(page: str, folder: Path, first_cell: str | None = None) -> Outputs:
    """Execute the page in `folder`. `first_cell` takes the place of a download."""
    notebook = notebook_of(page)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source = first_cell or cells[0].source
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": folder}}).execute()

    pictures = {}
    for block, cell in reversed(list(zip(BLOCK.finditer(page), cells, strict=True))):
        if block["picture"]:
            pictures[block["picture"]] = base64.b64decode(cell.outputs[-1].data["image/png"])
        if block["text"] is not None:
            page = page[: block.start("text")] + _printed(cell) + page[block.end("text") :]
    return Outputs(page, pictures)


def shown_outputs(page: str) -> list[str]:
    return [block["text"] for block in BLOCK.finditer(page) if block["text"] is not None]


def _source(block: re.Match) -> str:
    if block["file"]:
        return f"%%writefile {block['file']}\n{block['code']}"
    return ("%%sh -e\n" if block["language"] == "sh" else "") + block["code"].strip()


def _printed(cell: NotebookNode) -> str:
    """Join the standard output and the cell's value. Progress goes to standard error, and is left out."""
    outputs = (output for output in cell.outputs if output.get("name") != "stderr")
    text = "".join(output.get("text") or output.data["text/plain"] for output in outputs)
    return "".join(f"{line.rstrip()}\n" for line in text.strip("\n").splitlines())
