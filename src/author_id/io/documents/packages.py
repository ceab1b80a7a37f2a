"""Extract the author's paragraphs from DOCX, ODT and EPUB, which are zip archives of XML."""

import posixpath
from urllib.parse import unquote

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.documents.html_pages import extract_html
from author_id.io.documents.paragraphs import LINE_BREAK
from author_id.io.documents.xml_trees import (
    Element,
    clear_elements,
    extract_paragraphs,
    find_elements,
    parse_xml,
    replace_entities,
    set_text,
)
from author_id.io.entries import File
from author_id.io.extraction import Extraction, join_extractions
from author_id.io.sources import list_zip_files

_WORD_EXCLUDED = ("del", "moveFrom", "drawing", "pict", "Choice", "rt")
_WORD_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_ODT_NOTES = ("note", "annotation", "tracked-changes")
_ODT_EXCLUDED = (*_ODT_NOTES, "table-of-content", "frame", "hidden-text")
# The types in an EPUB 2 guide that mark front and back matter.
_EPUB_PARATEXT = frozenset(
    {"cover", "title-page", "toc", "copyright-page", "colophon", "index", "notes", "loi", "lot"}
    | {"acknowledgements", "bibliography", "glossary"}
)


class _Package(dict[str, File]):
    """The members of a zip archive, by name."""

    def __init__(self, file: File) -> None:
        super().__init__((member.name, member) for member in list_zip_files(file))
        self.display_path = file.display_path

    def __missing__(self, name: str) -> File:
        raise UserError(
            f"{self} lacks its part {name!r}, so it is damaged or does not match its "
            "file suffix; save it again."
        )

    def parse_member(self, name: str) -> Element:
        root = parse_xml(member := self[name])
        replace_entities(root, member.display_path)
        return root

    def make_encryption_error(self) -> UserError:
        return UserError(f"{self} is encrypted; use a copy without encryption.")


def extract_docx(file: File, encoding: str | None) -> Extraction:
    """Return the body with tracked changes accepted; headers and notes are in other parts."""
    package = _Package(file)
    targets = package.parse_member("_rels/.rels").xpath(
        "*[substring-after(@Type, 'relationships/') = 'officeDocument']/@Target"
    )
    name = (targets or ["word/document.xml"])[0].lstrip("/")
    root = package.parse_member(name)
    # Only `t` elements contain text; the rest is field data and the indentation of the XML.
    for element in root.iter():
        element.tail = None
        if not element.tag.endswith("}t"):
            element.text = None
    clear_elements(find_elements(root, "tabs"))
    set_text(root, LINE_BREAK, "br", "cr")
    set_text(root, " ", "tab")
    set_text(root, "-", "noBreakHyphen")
    excluded = _find_hidden_elements(root, package)
    omitted_text = clear_elements([*excluded, *find_elements(root, *_WORD_EXCLUDED)])
    if chunks := find_elements(root, "altChunk"):
        _insert_chunks(chunks, package, name)
    return extract_paragraphs(root, ["p", "altChunk"], omitted_text)


def _find_hidden_elements(root: Element, package: _Package) -> list[Element]:
    """Return hidden text, the placeholders of content controls and the table of contents."""
    namespaces = {"w": root.tag[1:].partition("}")[0]}
    styles = {f"TOC{level}" for level in (*range(1, 10), "Heading")}
    if "word/styles.xml" in package:
        path = f"w:style[{_WORD_HIDDEN}]/@w:styleId"
        styles.update(package.parse_member("word/styles.xml").xpath(path, namespaces=namespaces))
    references = root.xpath("//w:p/w:pPr/w:pStyle | //w:r/w:rPr/w:rStyle", namespaces=namespaces)
    return [
        *(each.getparent().getparent() for each in references if styles & {*each.values()}),
        *root.xpath(
            f"//w:r[{_WORD_HIDDEN}] | //w:sdt[w:sdtPr/w:showingPlcHdr]", namespaces=namespaces
        ),
    ]


def _insert_chunks(chunks: list[Element], package: _Package, part_name: str) -> None:
    """Fill in the web pages that an exporter embedded, and that Word converts on opening."""
    directory, name = posixpath.split(part_name)
    relationships = package.parse_member(posixpath.join(directory, "_rels", f"{name}.rels"))
    targets = {each.get("Id"): each.get("Target") for each in relationships}
    for chunk in chunks:
        target = posixpath.join(directory, targets.pop(chunk.values()[0]))
        member = package[target.lstrip("/")]
        if member.suffix not in (".html", ".htm", ".xhtml"):
            raise UserError(
                f"{package.display_path} has its text in the embedded file {member.name!r}; open "
                "it in Word and save it again."
            )
        chunk.text = extract_html(member, None).text.replace("\n", LINE_BREAK)


def extract_odt(file: File, encoding: str | None) -> Extraction:
    package = _Package(file)
    if b"encryption-data" in package["META-INF/manifest.xml"].read(limits.MAX_MARKUP_BYTES):
        raise package.make_encryption_error()
    root = package.parse_member("content.xml")
    set_text(root, LINE_BREAK, "line-break")
    set_text(root, " ", "s", "tab")
    return extract_paragraphs(root, ["p", "h"], clear_elements(find_elements(root, *_ODT_EXCLUDED)))


def extract_epub(file: File, encoding: str | None) -> Extraction:
    """Return the chapters in reading order, without those marked as front or back matter."""
    package = _Package(file)
    is_body_by_name = _list_spine(package)
    if "META-INF/encryption.xml" in package:
        # Fonts are often obfuscated in books whose text is not encrypted.
        encrypted_names = package.parse_member("META-INF/encryption.xml").xpath("//@URI")
        if not set(is_body_by_name).isdisjoint(map(unquote, encrypted_names)):
            raise package.make_encryption_error()
    chapters, length = [], 0
    for name, is_body in is_body_by_name.items():
        chapters.append(extract_html(package[name], encoding))
        if (length := length + len(chapters[-1].text) * is_body) > limits.MAX_TEXT_CHARACTERS:
            raise limits.make_length_error(file.display_path)
    # A book in one file may name that file as its table of contents.
    total_length = sum(len(chapter.text) for chapter in chapters)
    return join_extractions(
        chapter if is_body or len(chapter.text) > 0.9 * total_length else chapter._replace(text="")
        for chapter, is_body in zip(chapters, is_body_by_name.values(), strict=True)
    )


def _list_spine(package: _Package) -> dict[str, bool]:
    """Return the pages in reading order, and whether each is neither front nor back matter."""
    paths = package.parse_member("META-INF/container.xml").xpath("//@full-path")
    path = (paths or ["content.opf"])[0]
    root = package.parse_member(path)
    links = {
        item.get("id"): item.get("href", "")
        for item in root.iter("{*}item")
        if "nav" not in item.get("properties", "").split() and "html" in item.get("media-type", "")
    }
    # A link with a fragment names a part of a file, whose remainder may be a chapter.
    guide = root.iter("{*}reference")
    excluded_links = {each.get("href") for each in guide if each.get("type") in _EPUB_PARATEXT}
    references = (each for each in root.iter("{*}itemref") if each.get("linear") != "no")
    spine = filter(None, (links.get(reference.get("idref")) for reference in references))
    directory = posixpath.dirname(path)
    return {
        posixpath.normpath(posixpath.join(directory, unquote(link))): link not in excluded_links
        for link in spine
    }
