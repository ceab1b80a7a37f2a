"""Test that each document format yields the text that its author wrote."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id import Attributor
from author_id.corpus import limits
from author_id.errors import UserError
from author_id.io.reading import iter_documents, read_documents
from tests.io.documents import (
    BUILDERS,
    build_eml,
    build_epub,
    build_mbox,
    build_pdf_pages,
    build_zip,
    read_upload,
    wrap_docx,
    wrap_tei,
)
from tests.support import generate_corpus

PARAGRAPHS = [
    "“The café’s shut,” said Ann & Ben <sadly>.",
    *generate_corpus(8, words=45)["text"],
]
TEXT = "\n\n".join(PARAGRAPHS)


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


def test_every_format_gives_probabilities_of_plain_text():
    corpus = generate_corpus(90, author_word_fraction=0.1)
    model = Attributor().fit(corpus["text"], corpus["author"])
    paragraphs = generate_corpus(9, seed=1, words=40, author_word_fraction=0.02)["text"].tolist()
    texts = [extract(name, build(paragraphs)) for name, build in BUILDERS.items()]
    expected, *actual = model.predict_proba(["\n\n".join(paragraphs), *texts])
    assert expected.max() < 0.99
    assert np.abs(np.array(actual) - expected).max() < 0.01


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"[a語é]{4}( [a<&'\"語é]{1,6}){0,9}", fullmatch=True), min_size=2))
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
    "deep.html": (b"<b>a" * 5000, "cannot be parsed as HTML"),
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


def test_reading_module_imports_no_extractor_library():
    code = "import sys, author_id.io.reading; sys.exit({'lxml', 'pypdfium2'} & {*sys.modules} or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)
