import numpy as np
import pandas as pd
import pytest

from author_id.corpus.profile import CorpusProfile
from author_id.text.name_detection import compute_name_shares
from author_id.text.names import PLACEHOLDER, NameMasker
from author_id.text.splitting import split_words
from author_id.utils.array_checks import InvalidStateError
from tests.stories import generate_library, generate_names, generate_story
from tests.support import generate_corpus


def mask_text(masker, text):
    return masker.transform(pd.DataFrame({"text": [text]}))["text"].iloc[0]


@pytest.fixture(scope="module")
def masker():
    return NameMasker().fit(generate_library())


def test_known_and_unseen_names_give_the_same_text(masker):
    known, unseen = (generate_story("ash", generate_names(seed), 300, 1) for seed in (4, 99))
    assert known != unseen
    assert mask_text(masker, known) == mask_text(masker, unseen)
    assert mask_text(masker, known).count(PLACEHOLDER) > 10


def test_masking_changes_only_names(masker):
    name = generate_names(0)[0]
    text = f"Baso  baso, “{name}’s”\n\nunseen 12 Zoë.😀 {name}"
    assert mask_text(masker, text) == "Baso  baso, “Ɲ’s”\n\nunseen 12 Ɲ.😀 Ɲ"
    assert mask_text(masker, "") == ""


def test_capitalised_word_in_most_works_is_preserved():
    library = generate_library()
    masker = NameMasker().fit(library.assign(text=library["text"] + " baso Monday."))
    assert mask_text(masker, "baso Monday Tuesday") == "baso Monday Ɲ"


def test_name_that_is_also_a_common_word_is_masked_only_when_capitalised():
    library = generate_library()
    library["text"] += " baso rose." * 10
    library.loc[0, "text"] += " baso Rose." * 30
    assert mask_text(NameMasker().fit(library), "Rose rose") == "Ɲ rose"


@pytest.mark.parametrize("convert", [str.lower, str.upper])
def test_names_are_found_without_letter_case(convert):
    library = generate_library()
    masker = NameMasker().fit(library.assign(text=library["text"].map(convert)))
    text = convert(f"baso {generate_names(2)[0]} bata")
    assert mask_text(masker, text) == convert("baso Ɲ bata").replace("ɲ", PLACEHOLDER)


def test_names_are_found_in_a_script_without_spaces():
    random = np.random.default_rng(0)
    alphabet = [chr(0x4E00 + index) for index in range(400)]
    names = ["".join(alphabet[3 * work : 3 * work + 3]) for work in range(6)]
    texts = [
        "".join("".join(random.choice(alphabet, 60)) + f"，{name}。" for _ in range(60))
        for name in names
    ]
    masker = NameMasker().fit(pd.DataFrame({"text": texts}))
    # The same characters in another order are not a name.
    assert mask_text(masker, f"{names[1]}，{names[1][::-1]}") == f"Ɲ，{names[1][::-1]}"


def test_names_that_recur_across_short_works_are_preserved():
    articles = generate_library(book_count=1, chapter_count=30, word_count=500)
    assert NameMasker().fit_transform(articles) is articles
    chapters = articles.assign(group=articles["book"].astype(str))
    assert PLACEHOLDER in NameMasker().fit_transform(chapters)["text"].iloc[0]


def test_text_in_one_case_gets_the_same_masks(masker):
    text = f"Baso {generate_names(0)[0]} bata unseen"
    assert {mask_text(masker, each).lower() for each in (text, text.lower(), text.upper())} == {
        "baso ɲ bata unseen"
    }


def test_mixed_corpus_masks_a_fraction_of_the_names():
    library = generate_library()
    library.attrs["profile"] = list(CorpusProfile(0.5, long_weight=0.5))
    names = " ".join(name for seed in range(30) for name in generate_names(seed))
    masked_count = mask_text(NameMasker().fit(library), names).count(PLACEHOLDER)
    assert masked_count / len(names.split()) == pytest.approx(0.5, abs=0.15)


def test_name_shares_include_names_of_every_work():
    texts = ["Oh, I saw John and Rose. The rose rose, and the rose fell in the garden at last."] * 5
    shares = compute_name_shares(split_words(texts), np.arange(5))
    assert shares[["john", "rose", "oh", "i", "the"]].tolist() == [1, 0.25, 0, 0, 0]


def test_when_overrides_the_corpus_type():
    sentences, library = generate_corpus(30), generate_library()
    assert NameMasker().fit_transform(sentences) is sentences
    assert NameMasker("never").fit_transform(library) is library
    assert mask_text(NameMasker("always").fit(sentences), "the Xanthe") == "the Ɲ"


def test_translated_column_is_masked_and_other_columns_are_not(masker):
    table = pd.DataFrame({"text": ["baso Zed"], "translated": ["bata Zed"], "title": ["Zed"]})
    assert masker.transform(table).iloc[0].tolist() == ["baso Ɲ", "bata Ɲ", "Zed"]


@pytest.mark.parametrize("seed", range(10))
def test_each_row_is_masked_independently_and_idempotently(masker, seed):
    random = np.random.default_rng(seed)
    symbols = [*"aZÉß \n\t.’\u0301\u200b\u200d漢ก😀", "baso", generate_names(0)[0]]
    texts = ["".join(random.choice(symbols, random.integers(30))) for _ in range(20)]
    masked = masker.transform(pd.DataFrame({"text": texts}))
    assert masked["text"].tolist() == [mask_text(masker, text) for text in texts]
    assert masker.transform(masked).equals(masked)


def test_validate_state_rejects_invalid_run_length():
    masker = NameMasker().fit(generate_library(book_count=1))
    masker.validate_state()
    masker.run_length_ = 10**9
    with pytest.raises(InvalidStateError):
        masker.validate_state()
