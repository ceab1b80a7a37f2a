"""Extract the author's paragraphs from a web page, with the HTML5 parser Lexbor."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from author_id.corpus import limits
from author_id.io.documents.paragraphs import LINE_BREAK, join_paragraphs
from author_id.io.entries import File, TextReader
from author_id.io.extraction import Extraction

_PARAGRAPH_BREAK = "\u2029"
_BLOCKS = (
    "address, article, aside, blockquote, caption, center, dd, details, div, dl, dt, fieldset, "
    "footer, form, h1, h2, h3, h4, h5, h6, header, hr, li, main, nav, ol, p, pre, section, "
    "summary, table, td, th, tr, ul"
)
_INVISIBLE = (
    "title, script, style, noscript, template, button, select, textarea, iframe, object, svg, "
    "math, rt, rp"
)
_EXCLUDED = (
    "nav, header, footer, aside, menu, dialog, figcaption, del, h1, h2, h3, h4, h5, h6, hgroup, "
    "[hidden], [style*='display:none'], [style*='display: none']"
)
# Values of `role`, `epub:type`, `class` and `id` that mark content other than the author's text.
_COMMENT_MARKER = re.compile(r"comments?(-?(list|area|section))?|disqus_thread")
_EXCLUDED_MARKER = re.compile(
    r"(doc-|z3998:)?(nav(igation|bar)?|menu|breadcrumbs?|sidebar|banner|contentinfo|complementary"
    r"|search|footer|byline|toc|landmarks|page(break|num)|(foot|end|rear)notes?|noteref|fnanchor"
    r"|(front|back)matter|cover|titlepage|copyright-page|colophon|imprint|pg-boilerplate"
    r"|persona|speaker|stage(-?dir(ection)?s?)?"
    # MediaWiki, which Wikisource runs on.
    r"|noprint|ws-noexport|sitesub|jump-to-nav|printfooter|catlinks|mw-editsection|references?)"
)
_MAX_NAVIGATION_CHARACTERS = 200
_TAG = re.compile(r"<(/?)([a-z][\w:-]*+)(?:\s[^<>]*+)?>")
_SELF_CLOSING_TAG = re.compile(r"""<(?!br\b)([a-z][\w:-]*+)((?:[^<>]*["'\s])?)/>""")
_FORMATTING_TAG = re.compile(r"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u")
_IMPLICITLY_CLOSED_TAG = re.compile(r"a|br|d[dt]|hr|img|input|li|link|meta|option|p|path|t[dhr]")
# The work that an open element adds to parsing a tag, where creating a node is 1.
_SEARCH_COST = 0.02


def extract_html(file: File, encoding: str | None) -> Extraction:
    reader = TextReader(file.with_content(file.read_markup()), encoding)
    return extract_page("".join(reader.iter_chunks()), file.display_path)


def extract_page(page: str, display_path: str, excluded: str = _EXCLUDED) -> Extraction:
    """Return the `main` element, or else the body, without matches of the selector `excluded`."""
    # In XHTML any element may close itself, which in HTML syntax would leave it open.
    page = _SELF_CLOSING_TAG.sub(r"<\1\2></\1>", page)
    _validate_nesting(lowered := page.lower(), display_path)
    if (body := LexborHTMLParser(page).body) is None:
        return Extraction("")
    _remove_nodes(body.css(_INVISIBLE), body)
    _mark_breaks(body)
    full_text = _get_paragraphs(body)
    main_nodes = body.css("main, [role=main]")
    root = main_nodes[0] if len(main_nodes) == 1 else body
    # A tag such as `nav` that is never closed extends to the end of the page.
    unclosed_tags = {tag for tag in ("nav", "header", "aside", "h1") if f"</{tag}" not in lowered}
    _remove_nodes([node for node in root.css(excluded) if node.tag not in unclosed_tags], root)
    root_length = _measure_text(root)
    named_nodes = root.css("[class], [id], [role], [epub\\:type]")
    _remove_nodes([node for node in named_nodes if _is_marked(node, root_length)], root)
    parents = {link.parent for link in root.css(f":is({_BLOCKS}) > a[href]")}
    _remove_nodes([node for node in parents if node and _is_navigation(node)], root)
    return Extraction(_get_paragraphs(root), full_text)


def _mark_breaks(body: LexborNode) -> None:
    for node in body.css("br"):
        node.replace_with(LINE_BREAK)
    for node in body.css("pre:not(pre pre)"):
        lines = node.text().replace("\n", LINE_BREAK)
        node.replace_with(_PARAGRAPH_BREAK + lines + _PARAGRAPH_BREAK)
    for node in body.css(_BLOCKS):
        node.insert_before(_PARAGRAPH_BREAK)
        node.insert_after(_PARAGRAPH_BREAK)


def _get_paragraphs(node: LexborNode) -> str:
    return join_paragraphs(node.text().split(_PARAGRAPH_BREAK))


def _measure_text(node: LexborNode, deep: bool = True) -> int:
    return sum(map(len, node.text(deep).split()))


def _remove_nodes(nodes: list[LexborNode], root: LexborNode) -> None:
    for node in nodes:
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)


def _is_marked(node: LexborNode, root_length: int) -> bool:
    attributes = node.attributes
    roles = f"{attributes.get('role')} {attributes.get('epub:type')}".split()
    names = f"{attributes.get('class')} {attributes.get('id')}".lower().split()
    return (
        any(map(_EXCLUDED_MARKER.fullmatch, roles))
        or (any(map(_COMMENT_MARKER.fullmatch, names)) and _measure_text(node) < root_length)
        # A wrapper around the whole page may have a class such as "sidebar" for its layout.
        or (any(map(_EXCLUDED_MARKER.fullmatch, names)) and 2 * _measure_text(node) < root_length)
    )


def _is_navigation(block: LexborNode) -> bool:
    """Return whether the short `block` consists mostly of links."""
    if any(child.tag != "a" for child in block.iter()):
        return False
    return 2 * _measure_text(block, deep=False) < _measure_text(block) <= _MAX_NAVIGATION_CHARACTERS


def _validate_nesting(page: str, display_path: str) -> None:
    """Reject a lower-cased page whose open elements would make parsing it quadratic.

    The parser searches the open elements at each tag, and copies each distinct open formatting
    element into each paragraph.
    """
    open_costs: dict[str, list[float]] = defaultdict(list)
    seen_tags: set[str] = set()
    tag_cost = total_cost = 0.0
    for match in _TAG.finditer(page):
        tag, slash, name = match.group(0, 1, 2)
        if slash and open_costs[name]:
            tag_cost -= open_costs[name].pop()
        elif not slash and not _IMPLICITLY_CLOSED_TAG.fullmatch(name):
            is_copied = tag not in seen_tags and _FORMATTING_TAG.fullmatch(name)
            seen_tags.add(tag)
            open_costs[name].append(1 if is_copied else _SEARCH_COST)
            tag_cost += open_costs[name][-1]
        if (total_cost := total_cost + tag_cost) > limits.MAX_MARKUP_NODES:
            raise limits.InputTooLargeError(
                f"{display_path} has too many nested or unclosed tags; save it as plain text."
            )
