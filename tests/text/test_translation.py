import pickle
from pathlib import Path

import pandas as pd
import pytest

from author_id.text.translation import Glossary, Translator
from author_id.text.word_lists import read_glossary
from author_id.utils.diagnostics import get_notes

ENTRIES = {
    "mon cher": "my dear",
    "mon cher ami": "old friend",
    "c'est admis": "it is agreed",
    "grace à dieu": "thank God",
    "cap'n": "captain",
    "o'": "of",
    "'em": "them",
    "old friend": "comrade",
    "n'est-ce pas": "is it not",
}
CASES = [
    ("Well, mon cher ami!", "Well, old friend!"),
    ("mon cher amiral", "my dear amiral"),
    ("_C’est admis_, he said", "It is agreed, he said"),
    ("_mon_ _cher_", "my dear"),
    ("'GRACE À\nDIEU'", "'Thank God'"),
    ("the cap'n's cup o' tea at one o'clock", "the captain's cup of tea at one o'clock"),
    ("get 'em, said 'Emma' to 'em", "get them, said 'Emma' to them"),
    ("salmon cher, mon cherry, who' is", "salmon cher, mon cherry, who' is"),
    ("n'est-ce pas?", "is it not?"),
    ("", ""),
]


@pytest.mark.parametrize("copies", [1, 50], ids=["small batch", "prefiltered batch"])
def test_translate_matches_longest_whole_words_in_one_pass(copies):
    texts, expected = zip(*CASES * copies, strict=True)
    assert Glossary(ENTRIES).translate(texts) == (list(expected), 10 * copies)


def test_translator_preserves_text_column_and_counts_replacements():
    table = pd.DataFrame({"text": ["The cap'n and the mate", "mon cher"]})
    fitted = pickle.loads(pickle.dumps(Translator().fit(table, glossary=ENTRIES)))
    result = fitted.transform(table)
    assert result["translated"].tolist() == ["The captain and the mate", "my dear"]
    assert result["text"].equals(table["text"])
    assert get_notes(result) == ["The glossary made 2 replacements."]
    assert fitted.transform(table[1:])["translated"].tolist() == ["my dear"]


def test_refit_on_french_corpus_disables_translation():
    translator = Translator()
    translator.fit_transform(pd.DataFrame({"text": ["the cap'n"]}), glossary=ENTRIES)
    table = pd.DataFrame({"text": ["Eh bien, mon cher, c'est admis."]})
    result = translator.fit_transform(table, glossary=ENTRIES)
    assert result["translated"].tolist() == table["text"].tolist()
    assert "not English" in get_notes(result)[0]


def test_every_default_glossary_entry_matches():
    entries = read_glossary(Path(__file__).parents[2] / "conf/base/glossary.txt")
    assert len(entries) >= 200
    assert Glossary(entries).translate(list(entries)) == (list(entries.values()), len(entries))
