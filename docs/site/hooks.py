"""Bring the pages and files that lie outside docs/ into the site, so that each link works there and in a checkout."""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "config/README.md", "results/README.md"]
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")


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

    return LINK.sub(in_the_site, markdown)
