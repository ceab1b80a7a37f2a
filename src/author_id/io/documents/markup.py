"""The extractors for XML and HTML files."""

from collections.abc import Iterable

from lxml import etree

from author_id.io.decoding import TextReader
from author_id.io.documents import xml_trees
from author_id.io.documents.html_pages import extract_page
from author_id.io.documents.tei import extract_tei
from author_id.io.documents.xml_trees import Element, strip_namespace
from author_id.io.entries import File
from author_id.io.extraction import Extraction

_XML_METADATA = frozenset(
    {"teiheader", "header", "metadata", "meta", "info", "description", "author", "byline", "binary"}
    | {"script", "style"}
)
_XML_EXCLUDED = frozenset({"front", "back", "note", "footnote"})


def extract_xml(file: File, encoding: str | None) -> Iterable[Extraction]:
    """Return the body of each TEI or XHTML document, or the text of any other XML document."""
    root = xml_trees.parse_xml(file, encoding)
    root_name = strip_namespace(root.tag).lower()
    if root_name in ("tei", "tei.2", "teicorpus"):
        return extract_tei(root, file.display_path)
    if root_name == "html":
        return [extract_html(file, encoding)]
    _clear_named_elements(root, _XML_METADATA)
    xml_trees.replace_entities(root, file.display_path)
    # With no schema to go by, an element is inline if its parent has text of its own.
    omitted_text = _clear_named_elements(root, _XML_EXCLUDED)
    inline_tags = {element.tag for element in root.xpath("//*[text()[normalize-space()]]/*")}
    block_tags = {element.tag for element in root.iter()} - inline_tags
    block_names = {*map(strip_namespace, block_tags), "p", "para"}
    return [xml_trees.extract_paragraphs(root, block_names, omitted_text)]


def extract_html(file: File, encoding: str | None) -> Extraction:
    reader = TextReader(file.with_content(xml_trees.read_markup(file)), encoding)
    return extract_page("".join(reader.iter_chunks()), file.display_path)


def _clear_named_elements(root: Element, names: frozenset[str]) -> str:
    elements = root.iterdescendants(etree.Element)
    return xml_trees.clear_elements(
        [element for element in elements if strip_namespace(element.tag).lower() in names]
    )
