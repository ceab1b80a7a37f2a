import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.text.nltk_views import NltkTokens, Stems
from author_id.text.tokens import Tokens


def test_treebank_tokens_split_clitics_and_every_full_stop():
    passages = pd.DataFrame({"translated": ["He didn't go. She'd left, too.", "He didn’t", ""]})
    assert NltkTokens().transform(passages).to_lists() == [
        ["He", "did", "n't", "go", ".", "She", "'d", "left", ",", "too", "."],
        ["He", "did", "n't"],
        [],
    ]


def test_stems_merge_inflected_forms():
    english = Stems().transform(Tokens.from_lists([["Running", "runs"], []]))
    assert english.to_lists() == [["run", "run"], []]
    assert Stems("french").transform(Tokens.from_lists([["chantaient"]])).types == ["chant"]


def test_unknown_language_error_lists_supported_languages():
    with pytest.raises(UserError, match="'swedish'"):
        Stems("klingon").transform(Tokens.from_lists([["word"]]))
