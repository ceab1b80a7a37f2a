"""Builders that save paragraphs in each document format, with content that must be left out."""

import io
import textwrap
import zipfile
from email.message import EmailMessage
from html import escape
from pathlib import Path

import openpyxl
import pandas as pd

from author_id.io.options import InputOptions
from author_id.io.reading import iter_upload

NOISE = "NOISE"
WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read_upload(name, data, options=None):
    return pd.concat(iter_upload(name, data, options or InputOptions()))


def write_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def format_elements(paragraphs, template="<p>{}</p>\n"):
    return "".join(template.format(escape(paragraph, quote=False)) for paragraph in paragraphs)


def wrap_tei(body, doctype=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>{doctype}<TEI xmlns="http://www.tei-c.org/ns/1.0">'
        f"<teiHeader><title>{NOISE}</title></teiHeader><text><front><p>{NOISE}</p></front>"
        f"<body>{body}</body><back><p>{NOISE}</p></back></text></TEI>"
    ).encode()


def build_tei(paragraphs):
    wrapped = (textwrap.fill(each, subsequent_indent="    ") for each in paragraphs)
    template = f"<p><s>{{}}</s><note>{NOISE}</note></p><fw>{NOISE}</fw><!-- {NOISE} -->\n"
    return wrap_tei(f"<div>{format_elements(wrapped, template)}</div>")


def build_xml(paragraphs):
    body = format_elements(paragraphs, "<block>{}</block>")
    return f"<story><author>{NOISE}</author><content>{body}</content></story>".encode()


def build_html(paragraphs):
    return (
        f"<!DOCTYPE html><title>{NOISE}</title><style>{NOISE}</style><nav>{NOISE}</nav>"
        f"<div class='sidebar'>{NOISE}</div>{format_elements(paragraphs, '<p><span>{}</span>')}"
        f"<script>{NOISE}</script><p hidden>{NOISE}<footer>{NOISE}</footer>"
    ).encode()


def wrap_xhtml(body):
    return (
        '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">'
        f"<head><title/></head><body>{body}</body></html>"
    )


def wrap_docx(body, extra_files=None):
    relationships = (
        '<Relationships><Relationship Type="a/relationships/officeDocument" '
        'Target="/word/main.xml"/></Relationships>'
    )
    document = f'<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
    return build_zip(
        {"_rels/.rels": relationships, "word/main.xml": document, "word/header1.xml": NOISE}
        | (extra_files or {})
    )


def build_chunk_docx(name):
    relationships = f'<Relationships><Relationship Id="a" Target="{name}"/></Relationships>'
    files = {"word/_rels/main.xml.rels": relationships, f"word/{name}": "<p>Oak"}
    return wrap_docx('<w:altChunk xmlns:r="urn:r" r:id="a"/>', files)


def build_docx(paragraphs):
    contents = f'<w:p><w:pPr><w:pStyle w:val="TOC1"/></w:pPr><w:r><w:t>{NOISE}</w:t></w:r></w:p>'
    return wrap_docx(
        contents
        + "".join(
            f"<w:p>\n <w:r><w:t>{escape(paragraph[:3])}</w:t></w:r>\n"
            f" <w:del><w:r><w:delText>{NOISE}</w:delText></w:r></w:del>"
            f"<w:ins><w:r><w:t>{escape(paragraph[3:])}</w:t></w:r></w:ins></w:p>"
            for paragraph in paragraphs
        )
    )


def build_odt(paragraphs):
    body = format_elements(paragraphs, f"<t:p>{{}}<t:note><t:p>{NOISE}</t:p></t:note></t:p>")
    content = f'<content xmlns:t="urn:text">{body}</content>'
    return build_zip({"META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def build_epub(paragraphs, extra_files=None):
    pages = {"title": [NOISE], "z 1": paragraphs[:1], "a2": paragraphs[1:]}
    links = {name: f"{name.replace(' ', '%20')}.xhtml" for name in pages}
    items = "".join(
        f'<item id="{name}" href="{links[name]}" media-type="application/xhtml+xml"/>'
        for name in sorted(pages)
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages)
    package = (
        f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{items}</manifest><spine>{spine}'
        '</spine><guide><reference type="title-page" href="title.xhtml"/></guide></package>'
    )
    return build_zip(
        {
            "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
            "b/p.opf": package,
            **{f"b/{name}.xhtml": wrap_xhtml(format_elements(pages[name])) for name in pages},
            **(extra_files or {}),
        }
    )


def build_pdf_pages(pages, trailer=""):
    """Return a PDF file whose pages are lists of (x, y, text)."""
    references = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{references}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding>>",
    ]
    for lines in pages:
        stream = "".join(
            f"BT/F 11 Tf {x} {y} Td<{text.encode('cp1252').hex()}>Tj ET\n" for x, y, text in lines
        )
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F 3 0 R>>>>>>",
            f"<</Length {len(stream)}>>stream\n{stream}endstream",
        ]
    data, offsets = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        offsets += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{data}xref\n0 {size}\n0000000000 65535 f \n{offsets}"
        f"trailer<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(data)}\n%%EOF"
    ).encode()


def build_pdf(paragraphs, indent=0, spacing=8, page_lines=12):
    pages = []
    lines = [
        (index == 0, line)
        for paragraph in paragraphs
        for index, line in enumerate(textwrap.wrap(paragraph, 70, break_on_hyphens=False))
    ]
    for start in range(0, len(lines), page_lines):
        page, y = [(200, 800, NOISE)], 760
        for is_first, line in lines[start : start + page_lines]:
            y -= 14 + spacing * is_first
            page.append((72 + indent * is_first, y, line))
        pages.append([*page, (290, 40, f"- {len(pages) + 1} -")])
    return build_pdf_pages(pages)


def build_eml(paragraphs, sender="ann@example.org", is_html=False):
    message = EmailMessage()
    message["From"], message["Subject"] = f"{NOISE} <{sender}>", NOISE
    if is_html:
        html = f"{format_elements(paragraphs)}<blockquote>{NOISE}</blockquote>"
        message.set_content(html, "html", cte="quoted-printable")
    else:
        body = "\n\n".join([*paragraphs, f"On 3 May, {NOISE} wrote:\n> {NOISE}", f"-- \n{NOISE}"])
        message.set_content(body, cte="base64")
    message.add_attachment(NOISE, filename="a.txt")
    return message.as_bytes()


def build_multipart(subtype, *parts):
    body = "".join(f"--=\nContent-Type: text/{kind}\n\n{text}\n" for kind, text in parts)
    return f'Content-Type: multipart/{subtype}; boundary="="\n\n{body}--=--\n'


def build_mbox(*messages):
    return b"".join(b"From - Mon May  3 10:00:00 2021\n" + each + b"\n" for each in messages)


def build_repeating_workbook(text, row_count):
    """Return a workbook whose rows all refer to one shared string, as Excel stores repeats."""
    openpyxl.Workbook().save(buffer := io.BytesIO())
    archive = zipfile.ZipFile(buffer)
    files = {name: archive.read(name).decode() for name in archive.namelist()}
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    row = '<row><c t="s"><v>{}</v></c></row>'
    files["xl/worksheets/sheet1.xml"] = (
        f'<worksheet xmlns="{namespace}"><sheetData>{row.format(0)}{row.format(1) * row_count}'
        "</sheetData></worksheet>"
    )
    files["xl/strings.xml"] = (
        f'<sst xmlns="{namespace}"><si><t>text</t></si><si><t>{text}</t></si></sst>'
    )
    files["[Content_Types].xml"] = files["[Content_Types].xml"].replace(
        "</Types>",
        '<Override PartName="/xl/strings.xml" ContentType="application/vnd.openxmlformats-'
        'officedocument.spreadsheetml.sharedStrings+xml"/></Types>',
    )
    return build_zip(files)


BUILDERS = {
    "tei.xml": build_tei,
    "other.xml": build_xml,
    "page.html": build_html,
    "page.txt": build_html,
    "tei.txt": build_tei,
    "word.docx": build_docx,
    "writer.odt": build_odt,
    "book.epub": build_epub,
    "spaced.pdf": build_pdf,
    "indented.pdf": lambda paragraphs: build_pdf(paragraphs, indent=20, spacing=0),
    "plain.eml": build_eml,
    "html.eml": lambda paragraphs: build_eml(paragraphs, is_html=True),
    "box.mbox": lambda paragraphs: build_mbox(build_eml(paragraphs)),
}
