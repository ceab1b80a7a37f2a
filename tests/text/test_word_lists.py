import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.errors import UserError
from author_id.text.word_lists import parse_glossary, parse_stop_words, read_glossary


@pytest.mark.parametrize(
    "line",
    [
        "c'est égal = no matter",
        "  C’est\xa0 e\u0301gal=no matter  # seen twice",
        "_c'est égal_\tno matter",
        '"c\'est égal" -> “no matter”',
    ],
)
def test_parse_glossary_accepts_entry_variants(line):
    assert parse_glossary(f"# French\n\n{line}\nvoilà =\n{line}") == {"c'est égal": "no matter"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_glossary_detects_encoding(tmp_path, encoding):
    path = tmp_path / "glossary [1].txt"
    path.write_bytes("chère amie = dear friend\r\nc’est égal = no matter\r\n".encode(encoding))
    assert read_glossary(path) == {"chère amie": "dear friend", "c'est égal": "no matter"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("oui = yes\n\nmon ami: my friend", "Line 3 of words.txt"),
        ("= yes", "Line 1 "),
        ("oui = yes = aye", "Line 1 "),
        ("oui = yes\nOui = no", "Lines 1 and 2 .* different translations"),
    ],
)
def test_invalid_entry_error_has_line_number(text, message):
    with pytest.raises(UserError, match=message):
        parse_glossary(text, "words.txt")


def test_read_glossary_rejects_missing_or_binary_file(tmp_path):
    with pytest.raises(UserError, match=r"absent\.txt cannot be read"):
        read_glossary(tmp_path / "absent.txt")
    (tmp_path / "picture.txt").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    with pytest.raises(UserError, match="not plain text"):
        read_glossary(tmp_path / "picture.txt")


def test_parse_stop_words_accepts_several_per_line():
    assert parse_stop_words("# Mine\nThe, a;an\nhe’d the # twice") == ["the", "a", "an", "he'd"]
    with pytest.raises(UserError, match="Line 2 "):
        parse_stop_words("the\noui = yes")


words = st.text("abéç", min_size=1, max_size=5)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.dictionaries(words, words), st.sampled_from(["=", " = ", "\t", " → "]))
def test_glossary_entries_round_trip(entries, separator):
    assert parse_glossary("\r\n".join(map(separator.join, entries.items()))) == entries
