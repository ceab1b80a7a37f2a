"""Parse XML with lxml, and reduce its tree to paragraphs."""

from collections.abc import Collection, Iterable
from html.entities import html5
from typing import Any

from lxml import etree

from author_id.errors import UserError, format_error
from author_id.io.documents.paragraphs import join_paragraphs
from author_id.io.entries import File
from author_id.io.extraction import Extraction

Element = Any


def parse_xml(file: File, encoding: str | None = None) -> Element:
    """Parse `file` without loading a DTD, an entity or any other resource."""
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        return etree.fromstring(file.read_markup().lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise UserError(
            f"{file} is not well-formed XML ({format_error(error)}); correct it, "
            "or save it as plain text."
        ) from None


def replace_entities(root: Element, display_path: str) -> None:
    """Replace the standard character names, such as `&mdash;`, and reject any other entity."""
    for entity in root.iter(etree.Entity):
        if (character := html5.get(f"{entity.name};")) is None:
            raise UserError(
                f"{display_path} uses the entity &{entity.name}; in its text, and entities are "
                "never resolved; replace it with the characters that it stands for."
            )
        entity.tail = character + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)


def find_elements(root: Element, *names: str) -> list[Element]:
    """Return the elements with one of the local `names`, in any namespace."""
    return list(root.iter(*(f"{{*}}{name}" for name in names)))


def clear_elements(elements: Iterable[Element]) -> str:
    """Empty the `elements`, retaining the text after each, and return the text that they had."""
    words = []
    for element in elements:
        words += "".join(element.itertext()).split()
        element.clear(keep_tail=True)
        # An empty element must not end a paragraph.
        element.tag = "cleared"
    return " ".join(words)


def set_text(root: Element, text: str, *names: str) -> None:
    """Put `text` in the empty elements with these `names`."""
    for element in find_elements(root, *names):
        element.text = text


def extract_paragraphs(root: Element, block_names: Collection[str], omitted: str) -> Extraction:
    """Return the text of `root`, with a blank line at each boundary of a block element."""
    tags = {element.tag for element in root.iter(etree.Element)}
    etree.strip_tags(root, *(tag for tag in tags if strip_namespace(tag) not in block_names))
    return Extraction(text := join_paragraphs(root.itertext()), f"{text} {omitted}")


def strip_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]
