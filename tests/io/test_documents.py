"""Test that each document format yields the text that its author wrote."""

import gzip
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.documents import pdf
from author_id.io.extraction import EXTRACTORS
from author_id.io.reading import iter_documents, read_documents
from author_id.text.removals import get_removals
from author_id.utils.diagnostics import get_notes
from tests.io.documents import (
    BUILDERS,
    WORD_NAMESPACE,
    build_chunk_docx,
    build_eml,
    build_epub,
    build_mbox,
    build_multipart,
    build_pdf_pages,
    build_zip,
    read_upload,
    wrap_docx,
    wrap_tei,
    wrap_xhtml,
)
from tests.support import generate_corpus

PARAGRAPHS = [
    "“The café’s shut,” said Ann & Ben <sadly>.",
    *generate_corpus(8, words=45)["text"],
]
TEXT = "\n\n".join(PARAGRAPHS)
WORD_STYLES = (
    f'<w:styles xmlns:w="{WORD_NAMESPACE}"><w:style w:styleId="Tip"><w:rPr><w:vanish/></w:rPr>'
    "</w:style></w:styles>"
)
HIDDEN_BY_STYLE = '<w:p><w:pPr><w:pStyle w:val="Tip"/></w:pPr><w:t>Elm</w:t></w:p><w:t>Oak</w:t>'
WORD_RUN = '<w:r><w:rPr><w:vanish w:val="{}"/></w:rPr><w:t>{}</w:t></w:r>'


def extract(name, data):
    [text] = read_upload(name, data.encode() if isinstance(data, str) else data)["text"]
    return text


@pytest.mark.parametrize("name", BUILDERS)
def test_format_yields_only_author_text_in_every_container(tmp_path, name):
    data = BUILDERS[name](PARAGRAPHS)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(data)
    (tmp_path / "a.zip").write_bytes(build_zip({f"Ann/{name}": data, f"Ben/{name}": data}))
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(data))
    for path in (f"in/{name}", "in", f"{name}.gz"):
        assert pd.concat(iter_documents(tmp_path / path))["text"].tolist() == [TEXT]
    documents = read_documents(tmp_path / "a.zip")
    assert documents[["text", "label"]].to_numpy().tolist() == [[TEXT, "Ann"], [TEXT, "Ben"]]


WORDS = st.lists(st.text("a<&'\"語é", min_size=1, max_size=6), max_size=9)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(WORDS.map(lambda words: " ".join(["a語éa", *words])), min_size=2))
def test_paragraphs_round_trip_through_markup(paragraphs):
    for name in ("tei.xml", "other.xml", "word.docx", "writer.odt", "book.epub"):
        assert extract(name, BUILDERS[name](paragraphs)) == "\n\n".join(paragraphs)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.xml", wrap_tei("<lg>\n<l>One</l>\n<l>two</l></lg><p>Three</p>"), "One\ntwo\n\nThree"),
        ("a.xml", wrap_tei('<p>A<lb/>fer-\n<lb break="no"/>r<hi>y</hi></p>'), "A ferry"),
        ("a.xml", wrap_tei("<p><choice><sic>teh</sic><corr>the</corr></choice></p>"), "teh"),
        ("a.xml", wrap_tei("<p>a&mdash;b</p>", '<!DOCTYPE TEI SYSTEM "tei.dtd">'), "a—b"),
        ("a.xml", "<a><b>An <i>odd</i> day.</b><b>Next.</b></a>", "An odd day.\n\nNext."),
        ("a.xml", "<?xml version='1.0' encoding='latin1'?><a>é</a>".encode("latin1"), "é"),
        ("a.html", "One<br>two<pre>a\nb</pre>", "One\ntwo\n\na\nb"),
        ("a.html", "<div>Links</div><main>Text<i class=pagenum>7</i></main>", "Text"),
        ("a.html", "<div class='sidebar'><p>The whole page</div>", "The whole page"),
        ("a.html", "<font>a " * 400, " ".join("a" * 400)),
        ("a.html", "<meta charset=koi8-r><p>Да".encode("koi8-r"), "Да"),
        ("a.html", "", ""),
        ("a.html", "<title>T</title><article><h1>Title</h1><p>Oak</article>", "Oak"),
        ("a.html", "<html><body><p>Oak</body></html><p>Elm", "Oak\n\nElm"),
        ("a.html", "<nav>Home</nav><div class='post comments'>Oak</div>", "Oak"),
        ("a.html", "<nav><p>Oak and elm", "Oak and elm"),
        ("a.html", "<p>Oak<div class=comments><article>A much longer reply</article>", "Oak"),
        ("a.html", "<p>Next: <a href=2>Chapter 2</a><p>An <a href=3>oak</a> fell.", "An oak fell."),
        ("a.html", "<div class='x noprint'>Print</div><p>The oak fell.", "The oak fell."),
        ("a.xhtml", wrap_xhtml('<p><b epub:type="z3998:persona">Ann</b><a id="a"/>Oak</p>'), "Oak"),
        ("a.xhtml", "<html><head><title/><script src='a'/></head><p>Oak<br/>Elm", "Oak\nElm"),
        ("a.epub", build_epub([], {"b/title.xhtml": "<p>Oak"}), "Oak"),
        ("a.docx", wrap_docx(HIDDEN_BY_STYLE, {"word/styles.xml": WORD_STYLES}), "Oak"),
        ("a.docx", build_chunk_docx("chunk.html"), "Oak"),
        ("a.docx", wrap_docx("<w:p><w:fldData>AA</w:fldData><w:t>Oak</w:t></w:p>"), "Oak"),
        ("a.docx", wrap_docx(WORD_RUN.format(1, "Elm") + WORD_RUN.format(0, "Oak")), "Oak"),
        (
            "a.docx",
            wrap_docx("<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:t>Type</w:t></w:sdt>"),
            "",
        ),
        ("a.eml", b"Content-Type: text/plain; charset=ISO-8859-1\n\nIt\x92s", "It’s"),
        ("a.eml", build_multipart("alternative", ("plain", " "), ("html", "<p>Oak")), "Oak"),
        ("a.eml", build_multipart("alternative", ("plain", "Oak"), ("html", "Elm")), "Oak"),
        (
            "a.eml",
            build_multipart("mixed", ("plain", "Oak"), ("csv", "a"), ("html", "Elm")),
            "Oak\n\nElm",
        ),
        ("a.docx", wrap_docx("<w:p><w:t>a</w:t><w:br/><w:t>b</w:t></w:p>"), "a\nb"),
        ("a.eml", "Content-Type: text/plain; format=flowed\n\nOne \ntwo\n> x\n", "One two"),
        ("a.eml", "To: a\n\nAs Ben wrote:\n| x\nFrom: Ben\nSent: May\nOld", "As Ben wrote:\n| x"),
        ("a.eml", "Content-Type: text/plain; charset=unknown-8bit\n\nDéjà vu", "Déjà vu"),
        (
            "a.pdf",
            build_pdf_pages([[(72, 700, "The old fer-"), (72, 686, "ry.")]]),
            "The old ferry.",
        ),
    ],
)
def test_format_feature_is_extracted(name, data, expected):
    assert extract(name, data) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<head>I</head><sp><speaker>Ann</speaker><p>Go <stage>aside</stage>on</p></sp>", "Go on"),
        ("<p><label>ANN</label>Oak</p>", "Oak"),
        ("<p>a <choice><seg>tin</seg><seg>tan</seg></choice></p>", "a tin"),
        ("<p>ye<choice>\n<reg>ar</reg>\n<orig>re</orig>\n</choice>s</p>", "yeres"),
        ("<p><app><rdg>Elm</rdg><lem>Oak</lem></app></p>", "Oak"),
        ("<p><app><rdgGrp><rdg>Oak</rdg></rdgGrp><rdg>Elm</rdg></app></p>", "Oak"),
        ("<p>un<subst>\n<del>told</del>\n<add>said</add>\n</subst></p>", "unsaid"),
        ('<p><hi>har-</hi>\n<pb/><lb break="no"/>bour</p>', "harbour"),
        (
            "<p><lb/>har-<lb/>\nbour, Anglo-<lb/>Saxon <lb/></p><pb/><p>a</p>",
            "harbour, Anglo-Saxon\n\na",
        ),
        ("<p>sea-wall, sea-<lb/>wall</p>", "sea-wall, sea-wall"),
        ("<p><pc>(</pc><w>l'</w><w>eau</w><w>dort</w><pc>)</pc></p>", "(l'eau dort)"),
        ("<p><s><w>Go</w>\n<pc>.</pc></s><s><w>Do</w>\n<w>n't</w></s></p>", "Go. Don't"),
        ('<p><w join="right">a</w>\n<pc join="right">-</pc>\n<w>b</w>\n<pc>!</pc></p>', "a-b !"),
        ("<p><w>I</w> <w>can</w><w>not</w></p>", "I cannot"),
    ],
)
def test_tei_gives_one_reading_of_the_authors_words(body, expected):
    assert extract("a.xml", wrap_tei(body)) == expected


def test_tei_corpus_is_one_document_per_member_labelled_by_author(tmp_path):
    member = (
        "<TEI><teiHeader><titleStmt><author>{0}</author></titleStmt></teiHeader>"
        "<text><p>By {0}</p></text></TEI>"
    )
    (tmp_path / "a.xml").write_text(
        f"<teiCorpus>{member.format('A')}{member.format('B')}</teiCorpus>"
    )
    documents = read_documents(tmp_path / "a.xml")
    assert documents.iloc[:, :3].to_numpy().tolist() == [
        ["a.xml#1", "By A", "A"],
        ["a.xml#2", "By B", "B"],
    ]


def test_mailbox_senders_are_distinct_and_an_encrypted_message_is_named(tmp_path):
    senders = {
        "kim at a.example (Kim)": "kim@a.example",
        "Roe, Kim <kim@b.example>": "kim@b.example",
        '"Lee via Boats" <boats@a.example>': "Lee via Boats",
    }
    messages = [f"From: {header}\n\nOak\n".encode() for header in senders]
    locked = b"From: a@a.example\nContent-Type: multipart/encrypted\n\nAAAA\n"
    (tmp_path / "a.mbox").write_bytes(build_mbox(*messages, locked))
    documents = read_documents(tmp_path / "a.mbox")
    assert documents["label"].tolist()[:3] == list(senders.values())
    assert "gave no text: 'a.mbox#4'" in get_notes(documents)[-1]


def test_left_out_text_is_counted_and_large_losses_are_named():
    files = {"a.html": "<p>One two<footer>three four five six", "b.html": "<p>Oak", "c.txt": " "}
    documents = read_upload("in.zip", build_zip(files))
    counts, empty, reduced = get_notes(documents)
    assert "extracted 3 words, and left out 4" in counts
    assert empty.endswith("no text: 'c.txt'.") and reduced.endswith("extraction: 'a.html'.")
    assert get_removals(documents).drop(columns="reason").to_numpy().tolist() == [
        ["a.html", 21, 28]
    ]


def extract_reversed(file, encoding):
    return file.read().decode(encoding or "utf-8")[::-1]


def test_registered_extractor_may_return_a_string(monkeypatch):
    monkeypatch.setitem(EXTRACTORS, ".rev", f"{__name__}:extract_reversed")
    assert extract("a.rev", "kaO") == "Oak"


@pytest.mark.skipif(sys.platform != "linux", reason="The limit is a Linux resource limit.")
def test_pdf_over_the_memory_limit_is_rejected_and_the_next_one_is_read(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_WORKER_BYTES", 60_000_000)
    with pytest.raises(limits.InputTooLargeError, match=r"a.pdf .* needs more than"):
        extract("a.pdf", build_pdf_pages([[(72, 700, "a")] * 300_000]))
    assert extract("a.pdf", build_pdf_pages([[(72, 700, "Oak")]])) == "Oak"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_mailbox_is_one_document_per_message_labelled_by_sender(tmp_path, line_end):
    messages = [build_eml(["One."]), b"From: Ben <ben@example.org>\n\n>From here on.\n"]
    (tmp_path / "a.mbox").write_bytes(build_mbox(*messages).replace(b"\n", line_end))
    assert read_documents(tmp_path / "a.mbox").iloc[:, :3].to_numpy().tolist() == [
        ["a.mbox#1", "One.", "ann@example.org"],
        ["a.mbox#2", "From here on.", "ben@example.org"],
    ]


PDF_ENCRYPTION = (
    f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'0' * 64}>/U<{'0' * 64}>>>"
)
INVALID_DOCUMENTS = {
    "scan.pdf": (build_pdf_pages([[], []]), "no text layer"),
    "locked.pdf": (build_pdf_pages([[(72, 700, "Words")]], PDF_ENCRYPTION), "encrypted"),
    "other.pdf": (b"Words", "not a readable PDF"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(99), "encrypted"),
    "other.docx": (build_zip({"a.txt": "Words"}), "lacks its part"),
    "locked.epub": (
        build_epub(PARAGRAPHS, {"META-INF/encryption.xml": '<a URI="b/a2.xhtml"/>'}),
        "encrypted",
    ),
    "locked.eml": (b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
    "truncated.eml": (b"Content-Type: multipart/mixed; boundary=a\n\nWords", "truncated"),
    "truncated.xml": (BUILDERS["tei.xml"](PARAGRAPHS)[:-30], "not well-formed XML"),
    "deep.html": (
        "".join(f"<p><b id={index}>a" for index in range(3000)),
        "nested or unclosed tags",
    ),
    "cover.pdf": (build_pdf_pages([[(72, 700, "Cover sheet")], [], []]), "2 of its 3 pages"),
    "chunk.docx": (build_chunk_docx("chunk.rtf"), "embedded file"),
}


@pytest.mark.parametrize("name", INVALID_DOCUMENTS)
def test_invalid_document_is_rejected(name):
    data, message = INVALID_DOCUMENTS[name]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        extract(name, data)


@pytest.mark.parametrize("declaration", ['"Inner words"', 'SYSTEM "{path}"'])
def test_entities_are_never_resolved(tmp_path, declaration):
    (tmp_path / "other.txt").write_text("Outer words")
    doctype = f"<!DOCTYPE TEI [<!ENTITY e {declaration.format(path=tmp_path / 'other.txt')}>]>"
    with pytest.raises(UserError, match="entity &e;"):
        extract("a.xml", wrap_tei("<p>A &e;</p>", doctype))


@pytest.mark.parametrize("name", BUILDERS)
def test_size_limit_applies_to_extracted_text(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARACTERS", len(TEXT) - 1)
    with pytest.raises(limits.InputTooLargeError):
        extract(name, BUILDERS[name](PARAGRAPHS))
