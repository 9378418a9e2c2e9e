"""Adds to the site what is not a file in docs/: the README, the source files that pages link
to, and the reference.

Pages are written to be read in the repository. Their links are adjusted here for the site.
"""

import os
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
LOCAL_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
REFERENCE_TITLES = {
    "functions": "Functions",
    "problems": "Problems",
    "types": "Results and other types",
    "errors": "Errors",
    "extending": "For extending the package",
}
FOR_EXTENDING = [
    "relaxation.region.Region",
    "mixture.Mixture",
    "formats.registry.Format",
    "formats.detector.Detector",
    "formats.options.ReadOption",
    "formats.source.Source",
    "online.learner.Needs",
    "online.state.Saved",
    "online.parts.drawing.Drawing",
    "online.parts.lotteries.Choices",
    "rounding.search.Search",
]

# Ours is functools' own without its lock, so it too makes attributes and not methods.
griffe.stdlib_decorators["metaround.lazy.cached_property"] = {"cached", "property"}


def on_files(files, config):
    """Add the generated pages. MkDocs calls this once it has listed docs/."""
    pages = reference_pages()
    sources = {file.src_uri: DOCS / file.src_uri for file in files.documentation_pages()}
    for address, source in {"index.md": ROOT / "README.md", **sources}.items():
        text = source.read_text(encoding="utf-8")
        for link in set(LOCAL_LINK.findall(text)):
            target = (source.parent / link).resolve()
            if target.is_file() and site_address(target).startswith("source/"):
                pages[site_address(target)] = source_page(target)
        if address == "index.md":
            pages[address] = text
    for address, text in pages.items():
        files.append(File.generated(config, address, content=text))
    return files


def on_page_markdown(markdown, page, **_):
    """Point each link at the place that its file has on the site."""
    address = page.file.src_uri
    if address.startswith(("source/", "reference/")):
        return markdown
    folder = ROOT if address == "index.md" else (DOCS / address).parent

    def on_site(link):
        target = (folder / link[0]).resolve()
        if not target.is_file():
            return link[0]  # A strict build refuses it, if it is a link at all.
        return Path(os.path.relpath(site_address(target), Path(address).parent)).as_posix()

    return LOCAL_LINK.sub(on_site, markdown)


def site_address(path):
    if path == ROOT / "README.md":
        return "index.md"
    if path.is_relative_to(DOCS) and path.suffix != ".py":
        return path.relative_to(DOCS).as_posix()
    return f"source/{path.relative_to(ROOT).as_posix().lstrip('.')}.md"


def source_page(path):
    language = "python" if path.suffix in (".py", ".pyi") else "text"
    code = path.read_text(encoding="utf-8")
    heading = f"# `{path.relative_to(ROOT).as_posix()}`"
    return f"---\nsearch:\n  exclude: true\n---\n{heading}\n\n`````{language}\n{code}`````\n"


def reference_pages():
    """A page for each kind of public name, which mkdocstrings fills from the docstrings."""
    package = griffe.load("metaround", search_paths=[ROOT])
    pages = {kind: f"# {title}\n" for kind, title in REFERENCE_TITLES.items()}
    for name, member in sorted(package.members.items()):
        if member.is_alias and member.target_path.startswith("metaround."):
            kind = kind_of(member)
            pages[kind] += f"\n::: metaround.{name}\n"
            if name == "Polytope":  # Its other methods serve the solvers.
                pages[kind] += "    options:\n      members: [of]\n"
            elif kind == "types":  # What problems and errors inherit is shown once, on their base.
                pages[kind] += "    options:\n      inherited_members: true\n"
    for path in FOR_EXTENDING:
        pages["extending"] += f"\n::: metaround.{path}\n"
        pages["extending"] += "    options:\n      show_root_full_path: true\n"
    return {f"reference/{kind}.md": text for kind, text in pages.items()}


def kind_of(member):
    if not member.is_class:
        return "functions"
    family = {member.name, *(base.name for base in member.mro())}
    if "MetaroundError" in family:
        return "errors"
    return "problems" if "Problem" in family else "types"
