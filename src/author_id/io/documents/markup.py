"""Extract the author's paragraphs from TEI, other XML and HTML, with lxml."""

import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import Any

from lxml import etree

from author_id.corpus import limits
from author_id.errors import UserError, format_error
from author_id.io.decoding import TextReader
from author_id.io.entries import File

Element = Any

# Marks a line break that is content, as opposed to a line break in the source of the markup.
LINE_BREAK = "\u2028"
_WHITESPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_PADDED_LINE_BREAK = re.compile(f" ?{LINE_BREAK} ?")
_XHTML_NAMESPACE = "{http://www.w3.org/1999/xhtml}"


class MalformedXmlError(UserError):
    """Raised when a file is not well-formed XML."""


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_TEI_BLOCKS = _split_names("p ab head lg sp item cell row div trailer u opener closer text body")
_TEI_EXCLUDED = _split_names(
    "teiHeader front back note fw figure del gap speaker rdg byline docAuthor signed facsimile "
    "standOff sourceDoc"
)
# The editor's reading of a `choice`; the source's own reading is retained.
_TEI_EDITORIAL_CHOICES = ("corr", "reg", "expan")
_XML_EXCLUDED = _split_names(
    "teiheader header metadata meta info description author byline front back note footnote "
    "binary script style"
)
_HTML_BLOCKS = _split_names(
    "address article blockquote body caption center dd details div dl dt fieldset form h1 h2 h3 "
    "h4 h5 h6 hr li main ol p pre section summary table td th tr ul"
)
_HTML_EXCLUDED = _split_names(
    "head title script style noscript template nav header footer aside menu dialog button select "
    "textarea iframe object svg math figcaption del rt rp"
)
# Values of `role`, `epub:type`, `class` and `id` that mark content other than the author's text.
_HTML_EXCLUDED_ROLES = _split_names(
    "navigation nav navbar menu breadcrumb breadcrumbs sidebar banner contentinfo complementary "
    "search footer comments byline toc landmarks pagebreak pagenum footnote footnotes endnote "
    "endnotes rearnotes noteref fnanchor frontmatter backmatter cover titlepage copyright-page "
    "colophon imprint pg-boilerplate"
)
_ROLE_ATTRIBUTES = ("role", "epub:type", "{http://www.idpf.org/2007/ops}type")


def extract_xml(file: File, encoding: str | None) -> str:
    """Return the body of a TEI or XHTML document, or the text of any other XML document."""
    root = parse_xml(file, encoding)
    root_name = get_local_name(root).lower()
    if root_name == "html":
        return extract_html_tree(root, file.display_path)
    if root_name in ("tei", "tei.2", "teicorpus"):
        return _extract_tei(root, file.display_path)
    tags = {element.tag for element in root.iter(etree.Element)}
    remove_elements(root, (tag for tag in tags if _strip_namespace(tag).lower() in _XML_EXCLUDED))
    # With no schema to go by, an element is inline if its parent has text of its own.
    inline_tags = {element.tag for element in root.xpath("//*[text()[normalize-space()]]/*")}
    block_names = {*map(_strip_namespace, tags - inline_tags), "p", "para"}
    return join_paragraphs(root, block_names, file.display_path)


def extract_html(file: File, encoding: str | None) -> str:
    data = file.read(limits.MAX_MARKUP_BYTES)
    text = "".join(TextReader(file.with_content(data), encoding).iter_chunks())
    return extract_html_tree(parse_html(text, file.display_path), file.display_path)


def extract_xhtml(file: File, encoding: str | None) -> str:
    """Parse `file` as XML, in which `<title/>` is empty, or as HTML if it is not well-formed."""
    try:
        return extract_xml(file, encoding)
    except MalformedXmlError:
        return extract_html(file, encoding)


def parse_xml(file: File, encoding: str | None = None) -> Element:
    """Parse `file` without loading a DTD, an entity or any other resource."""
    data = _validate_markup_size(file.read(limits.MAX_MARKUP_BYTES), file.display_path)
    try:
        parser = etree.XMLParser(
            encoding=encoding,
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
        return etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except (etree.XMLSyntaxError, LookupError) as error:
        raise MalformedXmlError(
            f"{file.display_path} is not well-formed XML ({format_error(error)}); correct it, "
            "or save it as plain text."
        ) from None


def parse_html(text: str, display_path: str) -> Element:
    # `huge_tree` raises the depth limit, which the unclosed tags of old pages can reach.
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(_validate_markup_size(text.encode(), display_path) or b" ", parser)
    if errors := parser.error_log.filter_from_fatals():
        raise UserError(
            f"{display_path} cannot be parsed as HTML ({errors[0].message.strip()}); save it as "
            "plain text."
        )
    return etree.Element("html") if root is None else root


def extract_html_tree(root: Element, display_path: str) -> str:
    """Return the paragraphs of the `main` element, if there is one, or else of the page."""
    for element in root.iter(f"{_XHTML_NAMESPACE}*"):
        element.tag = get_local_name(element)
    remove_elements(root, _HTML_EXCLUDED)
    main_elements = root.xpath("//main | //*[@role='main']")
    root = main_elements[0] if len(main_elements) == 1 else root
    half_length = _measure_text(root) / 2
    for element in root.xpath(".//*[@*]"):
        roles = " ".join(element.get(name, "") for name in _ROLE_ATTRIBUTES).replace("doc-", "")
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        # A wrapper around the whole page may have a class such as "sidebar" for its layout.
        if (
            not _HTML_EXCLUDED_ROLES.isdisjoint(roles.split())
            or element.get("hidden") is not None
            or "display:none" in element.get("style", "").replace(" ", "")
            or (
                not _HTML_EXCLUDED_ROLES.isdisjoint(names.split())
                and _measure_text(element) < half_length
            )
        ):
            element.clear(keep_tail=True)
    for block in root.iter("pre"):
        block.text = "".join(block.itertext()).replace("\n", LINE_BREAK)
        del block[:]
    replace_elements(root, ["br"], LINE_BREAK)
    return join_paragraphs(root, _HTML_BLOCKS, display_path)


def remove_elements(root: Element, names: Iterable[str]) -> None:
    """Remove the elements with these `names` and their content, but not the text after them."""
    etree.strip_elements(root, *map(_match_any_namespace, names), with_tail=False)


def replace_elements(root: Element, names: Iterable[str], text: str) -> None:
    """Put `text` in the empty elements with these `names`."""
    for element in root.iter(*map(_match_any_namespace, names)):
        element.text = text


def join_paragraphs(root: Element, block_names: Iterable[str], display_path: str) -> str:
    """Return the text of `root`, with a blank line at each boundary of a block element."""
    _replace_entities(root, display_path)
    inline_tags = {element.tag for element in root.iter(etree.Element)}
    block_names = set(block_names)
    etree.strip_tags(
        root, *(tag for tag in inline_tags if _strip_namespace(tag) not in block_names)
    )
    text = "\n\n".join(_iter_paragraphs(root))
    return _PADDED_LINE_BREAK.sub("\n", text) if LINE_BREAK in text else text


def get_local_name(element: Element) -> str:
    return _strip_namespace(element.tag)


def _extract_tei(root: Element, display_path: str) -> str:
    remove_elements(root, _TEI_EXCLUDED)
    for choice in root.iter("{*}choice"):
        remove_elements(choice, _TEI_EDITORIAL_CHOICES)
    for line in root.iter("{*}l"):
        line.tail = LINE_BREAK + (line.tail or "")
    for milestone in root.iter("{*}lb", "{*}pb", "{*}cb"):
        if milestone.get("break") == "no":
            _join_split_word(milestone)
        elif get_local_name(milestone) == "lb":
            milestone.text = " "
    return join_paragraphs(root, _TEI_BLOCKS, display_path)


def _join_split_word(milestone: Element) -> None:
    milestone.tail = (milestone.tail or "").lstrip()
    previous = milestone.getprevious()
    owner, attribute = (milestone.getparent(), "text") if previous is None else (previous, "tail")
    setattr(owner, attribute, (getattr(owner, attribute) or "").rstrip().removesuffix("-"))


def _iter_paragraphs(root: Element) -> Iterator[str]:
    for segment in root.itertext():
        if paragraph := segment.strip():
            has_source_layout = "\n" in paragraph or "\t" in paragraph or "  " in paragraph
            yield _WHITESPACE.sub(" ", paragraph) if has_source_layout else paragraph


def _replace_entities(root: Element, display_path: str) -> None:
    """Replace the standard character names, such as `&mdash;`, and reject any other entity."""
    for entity in root.iter(etree.Entity):
        if (character := html5.get(f"{entity.name};")) is None:
            raise UserError(
                f"{display_path} uses the entity &{entity.name}; in its text, and entities are "
                "never resolved; replace it with the characters that it stands for."
            )
        entity.tail = character + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)


def _validate_markup_size(data: bytes, display_path: str) -> bytes:
    if len(data) > limits.MAX_MARKUP_NODES:
        node_count = data.count(b"<") + data.count(b"=") + data.count(b"&")
        limits.validate_count(
            node_count, limits.MAX_MARKUP_NODES, "tags and attributes", display_path
        )
    return data


def _measure_text(element: Element) -> float:
    return element.xpath("string-length()")


def _match_any_namespace(name: str) -> str:
    return f"{{*}}{_strip_namespace(name)}"


def _strip_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]
