import pandas as pd
import pytest

from author_id.errors import UserError
from author_id.text.tokens import Tokens
from author_id.text.views import Characters, ContentTokens, MaskedTokens, StyleTokens


def test_style_tokens_preserve_case_punctuation_and_short_words():
    tokens = StyleTokens().fit_transform(pd.DataFrame({"text": ["I am a Raven!", None]}))
    assert tokens.to_lists() == [["I", "am", "a", "Raven", "!"], []]


def test_content_tokens_drop_every_token_of_stop_word():
    table = pd.DataFrame({"translated": ["He’d seen the Raven, and fled."]})
    tokens = ContentTokens().fit_transform(table, stop_words=["he'd", "The", "and"])
    assert tokens.to_lists() == [["seen", "raven", "fled"]]


def test_english_stop_words_are_not_applied_to_french():
    table = pd.DataFrame({"translated": ["On a vu son or"]})
    tokens = ContentTokens().fit_transform(table, stop_words=["on", "a", "or"])
    assert tokens.to_lists() == [["on", "a", "vu", "son", "or"]]


def test_rare_words_are_masked_by_shape():
    masker = MaskedTokens(keep=1).fit(Tokens.from_lists([["the", "the", "end"]]))
    masked = masker.transform(Tokens.from_lists([["the", "Raven", "flying", "1845", ";"]]))
    assert masked.to_lists() == [["the", "*A", "*ng", "*0", ";"]]


def test_missing_field_error_names_columns():
    with pytest.raises(UserError, match=r"'title'.*'text'"):
        Characters(field="title").transform(pd.DataFrame({"text": ["a"]}))
