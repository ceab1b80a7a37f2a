from author_id.text.foreign import find_foreign_phrases, format_glossary_lines
from author_id.text.word_lists import parse_glossary

TEXTS = [
    "She said it with grace, and the innocent child thanked Lise and Mr. de Vere at one o'clock.",
    "“_C’est admis_,” he said, “and you know it, chère innocente. Grace à Dieu!”",
    "He asked for un doigt d'eau\nde vie and sat with the innocent child.",
    "'C'est admis, mon ami,' said Madame de la Tour. 'D'you think so, ma'am? Mon ami Lise!'",
]


def count_phrases(glossary):
    phrases = find_foreign_phrases(TEXTS, glossary)
    return list(zip(phrases["phrase"], phrases["count"], strict=True))


def test_finds_complete_french_phrases_but_not_names_or_dialect():
    assert dict(count_phrases({})) == {
        "c'est admis": 2,
        "mon ami": 2,
        "chère innocente": 1,
        "grace à dieu": 1,
        "un doigt d'eau de vie": 1,
    }
    assert [count for _, count in count_phrases({})] == [2, 2, 1, 1, 1]


def test_phrase_is_omitted_only_if_fully_covered():
    phrases = dict(count_phrases({"mon ami": "my friend", "c'est": "it is"}))
    assert "mon ami" not in phrases
    assert "c'est admis" in phrases


def test_report_parses_as_glossary():
    phrases = find_foreign_phrases([*TEXTS, "x = 1 \x1b[2J# voilà\n= tout"], {})
    report = format_glossary_lines(phrases)
    assert "He asked for un doigt d'eau de vie and sat" in report
    assert "\x1b" not in report
    assert parse_glossary(report) == {}
    assert parse_glossary(report.replace("mon ami =", "mon ami = pal")) == {"mon ami": "pal"}


def test_french_corpus_has_no_foreign_phrases():
    phrases = find_foreign_phrases(["Eh bien, mon cher, c'est admis."], {})
    assert phrases.empty
    assert "not English" in format_glossary_lines(phrases)
