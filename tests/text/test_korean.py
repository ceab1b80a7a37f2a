import pandas as pd
import pytest

from author_id.text.korean import KoreanTokens

pytest.importorskip("kiwipiepy")


def tokenize_texts(*texts):
    return KoreanTokens().transform(pd.DataFrame({"text": list(texts)}, dtype=str)).to_lists()


def test_extracts_title_morphemes_and_body_nouns():
    assert tokenize_texts("학교에 간다\n\n학생이 도서관에서 책을 읽는다") == [
        ["학교", "에", "가", "ᆫ다", "학생", "도서관", "책"]
    ]


def test_tokenizes_only_hangul_and_digits():
    assert tokenize_texts("ABC 학교!!! 2024\n<b>학생</b> 😀", "Plain English.", "") == [
        ["학교", "2024", "학생"],
        [],
        [],
    ]


def test_empty_input_returns_no_rows():
    assert tokenize_texts() == []
