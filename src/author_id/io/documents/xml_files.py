"""Extract the author's text from XML files, and one reading of it from TEI."""

import re
from collections.abc import Iterable, Iterator

from author_id.io.documents.html_pages import extract_html
from author_id.io.documents.paragraphs import HYPHENATION_MARK, LINE_BREAK, join_hyphenated_words
from author_id.io.documents.xml_trees import (
    Element,
    clear_elements,
    extract_paragraphs,
    find_elements,
    parse_xml,
    replace_entities,
    strip_namespace,
)
from author_id.io.entries import File
from author_id.io.extraction import Extraction

_BLOCKS = ("p", "ab", "lg", "sp", "item", "cell", "row", "div", "u", "opener", "closer", "body")
_METADATA = ("teiHeader", "facsimile", "standOff", "sourceDoc")
_PARATEXT = ("front", "back", "head", "epigraph", "argument", "byline", "docAuthor", "signed")
_ANNOTATIONS = ("note", "fw", "figure", "del", "gap", "trailer")
_DRAMA_MARKUP = ("speaker", "label", "stage", "castList")
_EDITORIAL_READINGS = ("corr", "reg", "expan", "ex", "rdg", "rdgGrp")
# These apply to XML of any other schema, in any letter case.
_XML_METADATA = frozenset(
    {"teiheader", "header", "metadata", "meta", "info", "description", "author", "byline", "binary"}
    | {"script", "style"}
)
_XML_EXCLUDED = frozenset({"front", "back", "note", "footnote"})

# Unicode noncharacters that stand for elements until the paragraphs are assembled.
_MILESTONE, _NON_BREAKING_MILESTONE, _NO_SPACE = "\ufdd0", "\ufdd1", "\ufdd2"
_MILESTONES = re.compile(r"([-¬⸗\u00ad]?)( ?[\ufdd0\ufdd1][ \ufdd0\ufdd1]*)")
_NO_SPACES = re.compile(r" ?\ufdd2[ \ufdd2]*")
_PADDED_BREAK = re.compile(r" ?\n[ \n]*")
_CLOSING_TOKEN = re.compile(r"[.,;:!?…)\]’”]+|['’](s|d|m|ll|re|ve)|n['’]t", re.IGNORECASE)
# The last alternative is an elided word, such as the French "l'".
_OPENING_TOKEN = re.compile(r"[(\[‘“„¿¡]+|(\w|\w*qu)['’]", re.IGNORECASE)


def extract_xml(file: File, encoding: str | None) -> Iterable[Extraction]:
    """Return the body of each TEI or XHTML document, or the text of any other XML document."""
    root = parse_xml(file, encoding)
    root_name = strip_namespace(root.tag).lower()
    if root_name in ("tei", "tei.2", "teicorpus"):
        return _extract_tei(root, file.display_path)
    if root_name == "html":
        return [extract_html(file, encoding)]
    _clear_named_elements(root, _XML_METADATA)
    replace_entities(root, file.display_path)
    # With no schema to go by, an element is inline if its parent has text of its own.
    omitted_text = _clear_named_elements(root, _XML_EXCLUDED)
    inline_tags = {element.tag for element in root.xpath("//*[text()[normalize-space()]]/*")}
    block_tags = {element.tag for element in root.iter()} - inline_tags
    block_names = {*map(strip_namespace, block_tags), "p", "para"}
    return [extract_paragraphs(root, block_names, omitted_text)]


def _clear_named_elements(root: Element, names: frozenset[str]) -> str:
    elements = root.iterdescendants("*")
    return clear_elements([each for each in elements if strip_namespace(each.tag).lower() in names])


def _extract_tei(root: Element, display_path: str) -> Iterator[Extraction]:
    """Yield the document `root`, or each document if it is a corpus."""
    members = [
        element
        for element in root.iterdescendants("{*}TEI", "{*}TEI.2")
        if element.find("{*}text") is not None
    ]
    if not members:
        yield _extract_document(root, display_path)
    for number, member in enumerate(members, 1):
        author = member.find("{*}teiHeader//{*}titleStmt/{*}author")
        name = "" if author is None else " ".join("".join(author.itertext()).split())
        yield _extract_document(member, display_path)._replace(number=number, author=name)


def _extract_document(root: Element, display_path: str) -> Extraction:
    clear_elements(find_elements(root, *_METADATA))
    omitted_text = clear_elements(find_elements(root, *_PARATEXT, *_ANNOTATIONS, *_DRAMA_MARKUP))
    replace_entities(root, display_path)
    _select_readings(root)
    for parent in {token.getparent() for token in find_elements(root, "w", "pc")}:
        _space_tokens(parent)
    for line in find_elements(root, "l"):
        line.tail = LINE_BREAK + (line.tail or "")
    milestones = find_elements(root, "lb", "pb", "cb")
    for milestone in milestones:
        is_space = milestone.get("break") == "yes" or strip_namespace(milestone.tag) == "lb"
        is_inside_word = milestone.get("break") == "no"
        milestone.text = _NON_BREAKING_MILESTONE if is_inside_word else " " * is_space + _MILESTONE
    text = extract_paragraphs(root, _BLOCKS, "").text
    if milestones or _NO_SPACE in text:
        text = _MILESTONES.sub(_replace_milestones, _NO_SPACES.sub("", text))
        # A milestone may have been at the edge of a paragraph, or its only content.
        text = _PADDED_BREAK.sub(lambda match: match[0].replace(" ", "")[:2], text)
        text = join_hyphenated_words(text.strip(), len(milestones))
    return Extraction(text, f"{text} {omitted_text}")


def _select_readings(root: Element) -> None:
    """Retain the source's reading of a `choice` and the lemma of an `app`, or else the first."""
    for parent in find_elements(root, "choice", "app", "rdgGrp", "subst"):
        readings = [child for child in parent if child.tag != "cleared"]
        if strip_namespace(parent.tag) != "subst":
            readings.sort(key=lambda child: strip_namespace(child.tag) in _EDITORIAL_READINGS)
            clear_elements(readings[1:])
        # The whitespace between the readings is the indentation of the XML.
        parent.text = None
        for child in parent:
            child.tail = None


def _space_tokens(parent: Element) -> None:
    """Restore the spaces between the tokens in `parent`, unless its markup retains them."""
    if strip_namespace(parent.tag) == "w":
        return
    tokens = list(parent.iterchildren("{*}w", "{*}pc"))
    gaps = [parent.text or "", *(token.tail or "" for token in tokens)]
    has_spacing = any(map(str.strip, gaps)) or len({*map(bool, gaps[1:-1])}) > 1
    has_joins = has_spacing or any(token.get("join") for token in tokens)
    for token in tokens:
        text, join = "".join(token.itertext()).strip(), token.get("join")
        joins_left = join in ("left", "both") or (not has_joins and _CLOSING_TOKEN.fullmatch(text))
        joins_right = join in ("right", "both") or (
            not has_joins and _OPENING_TOKEN.fullmatch(text)
        )
        prefix = _NO_SPACE if joins_left else "" if has_spacing else " "
        token.text = prefix + (token.text or "").lstrip()
        token.tail = (_NO_SPACE if joins_right else "") + (token.tail or "")


def _replace_milestones(match: re.Match[str]) -> str:
    hyphen, milestones = match.groups()
    if _NON_BREAKING_MILESTONE in milestones:
        return ""
    text, (start, end) = match.string, match.span()
    is_in_word = (text[start - 1 : start] + text[end : end + 1]).isalpha()
    return HYPHENATION_MARK if hyphen and is_in_word else hyphen + " " * (" " in milestones)
