"""Extract the author's paragraphs from DOCX, ODT and EPUB, which are zip archives of XML."""

import posixpath
from urllib.parse import unquote

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.archives import list_zip_files
from author_id.io.documents import markup
from author_id.io.entries import File

_WORD_EXCLUDED = ("del", "moveFrom", "instrText", "drawing", "pict", "AlternateContent", "rt")
# The style of a table of contents is "TOC1", "TOC2" and so on.
_WORD_CONTENTS_PATH = "//*[local-name()='pStyle'][starts-with(@*[local-name()='val'], 'TOC')]/../.."
_ODT_EXCLUDED = ("note", "annotation", "tracked-changes", "table-of-content", "frame", "forms")
# The types in an EPUB 2 guide that mark front and back matter.
_EPUB_EXCLUDED_TYPES = frozenset(
    {"cover", "title-page", "toc", "copyright-page", "colophon", "index", "notes", "loi", "lot"}
    | {"acknowledgements", "bibliography", "glossary"}
)


class _Package:
    """The members of a zip archive, by name."""

    def __init__(self, file: File) -> None:
        self.display_path = file.display_path
        self.members = {member.name: member for member in list_zip_files(file)}

    def get_member(self, name: str) -> File:
        if name not in self.members:
            raise UserError(
                f"{self.display_path} lacks its part {name!r}, so it is damaged or does not "
                "match its file suffix; save it again."
            )
        return self.members[name]

    def parse_member(self, name: str) -> markup.Element:
        return markup.parse_xml(self.get_member(name))

    def make_encryption_error(self) -> UserError:
        return UserError(f"{self.display_path} is encrypted; use a copy without encryption.")


def extract_docx(file: File, encoding: str | None) -> str:
    """Return the body with tracked changes accepted; headers and notes are in other parts."""
    package = _Package(file)
    targets = package.parse_member("_rels/.rels").xpath(
        "*[substring-after(@Type, 'relationships/') = 'officeDocument']/@Target"
    )
    root = package.parse_member((targets or ["word/document.xml"])[0].lstrip("/"))
    for paragraph in root.xpath(_WORD_CONTENTS_PATH):
        paragraph.clear()
    markup.remove_elements(root, [*_WORD_EXCLUDED, "pPr", "rPr"])
    # Only `t` elements contain text; whitespace elsewhere is the indentation of the XML.
    for element in root.iter():
        element.tail = None
        if len(element):
            element.text = None
    markup.replace_elements(root, ["br", "cr"], markup.LINE_BREAK)
    markup.replace_elements(root, ["tab"], " ")
    markup.replace_elements(root, ["noBreakHyphen"], "-")
    return markup.join_paragraphs(root, ["p"], file.display_path)


def extract_odt(file: File, encoding: str | None) -> str:
    package = _Package(file)
    if b"encryption-data" in package.get_member("META-INF/manifest.xml").read(
        limits.MAX_MARKUP_BYTES
    ):
        raise package.make_encryption_error()
    root = package.parse_member("content.xml")
    markup.remove_elements(root, _ODT_EXCLUDED)
    markup.replace_elements(root, ["line-break"], markup.LINE_BREAK)
    markup.replace_elements(root, ["s", "tab"], " ")
    return markup.join_paragraphs(root, ["p", "h"], file.display_path)


def extract_epub(file: File, encoding: str | None) -> str:
    """Return the chapters in reading order, without those marked as front or back matter."""
    package = _Package(file)
    chapter_names = _list_chapter_names(package)
    if "META-INF/encryption.xml" in package.members:
        # Fonts are often obfuscated in books whose text is not encrypted.
        encrypted_names = package.parse_member("META-INF/encryption.xml").xpath("//@URI")
        if not set(chapter_names).isdisjoint(map(unquote, encrypted_names)):
            raise package.make_encryption_error()
    chapters, length = [], 0
    for name in chapter_names:
        chapters.append(markup.extract_xhtml(package.get_member(name), encoding))
        if (length := length + len(chapters[-1])) > limits.MAX_TEXT_CHARACTERS:
            raise limits.make_length_error(file.display_path)
    return "\n\n".join(filter(None, chapters))


def _list_chapter_names(package: _Package) -> list[str]:
    paths = package.parse_member("META-INF/container.xml").xpath("//@full-path")
    path = (paths or ["content.opf"])[0]
    root = package.parse_member(path)
    links = {
        item.get("id"): item.get("href", "")
        for item in root.iter("{*}item")
        if "nav" not in item.get("properties", "").split() and "html" in item.get("media-type", "")
    }
    # A link with a fragment names a part of a file, whose remainder may be a chapter.
    excluded_links = {
        reference.get("href")
        for reference in root.iter("{*}reference")
        if reference.get("type") in _EPUB_EXCLUDED_TYPES
    }
    spine = dict.fromkeys(
        links.get(reference.get("idref"))
        for reference in root.iter("{*}itemref")
        if reference.get("linear") != "no"
    )
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link)))
        for link in spine
        if link and link not in excluded_links
    ]
