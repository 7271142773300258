"""Complete the site: add the files that lie outside docs/, mend the links to them, and list the commands."""

import posixpath
import re
from itertools import cycle
from pathlib import Path

from commands import describe_commands
from markupsafe import Markup, escape
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "config/README.md", "results/README.md"]
# These pages repeat many terms, and would come before the pages that explain them.
SEARCH_WEIGHTS = {"reference.md": 0.3, "CHANGELOG.md": 0.2, "CONTRIBUTING.md": 0.2}
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")
TABLE = re.compile(r"<table>\s*<thead>.*?</table>", re.DOTALL)
HEADING = re.compile(r"<th\b[^>]*>(.*?)</th>", re.DOTALL)


def target(link, page):
    """Where a link leads in the checkout, given its page's place in the site."""
    folder = posixpath.dirname(page) if page in PAGES else "docs"
    return posixpath.normpath(posixpath.join(folder, link))


def on_files(files, config):
    def add(path):
        files.append(File.generated(config, path, abs_src_path=str(ROOT / path), inclusion=InclusionLevel.INCLUDED))

    for page in PAGES:
        add(page)
    for page in files.documentation_pages():
        for link in LINK.findall(page.content_string):
            path = target(link, page.src_uri)
            if not (path.startswith("docs/") or files.get_file_from_path(path)):
                add(path)
    return files


def on_page_markdown(markdown, page, **_):
    def in_the_site(link):
        path = target(link[0], page.file.src_uri).removeprefix("docs/")
        return posixpath.relpath(path, posixpath.dirname(page.file.src_uri) or ".")

    page.meta["search"] = {"boost": SEARCH_WEIGHTS.get(page.file.src_uri, 1)}
    markdown = LINK.sub(in_the_site, markdown)
    return markdown + describe_commands() if page.file.src_uri == "commands.md" else markdown


def on_page_content(html, **_):
    """Give each cell of a table its column's heading, which manual.css shows on a phone."""

    def with_headings(table):
        headings = cycle(Markup(heading).striptags() for heading in HEADING.findall(table[0]))
        return re.sub("<td", lambda _: f'<td data-heading="{escape(next(headings))}"', table[0])

    return TABLE.sub(with_headings, html)
