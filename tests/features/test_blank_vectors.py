from author_id.features.blank_vectors import BlankVectors
from author_id.features.embedded import FIRST_WORD, OUT_OF_VOCABULARY
from author_id.text.tokens import Tokens


def test_rare_and_unseen_words_map_to_out_of_vocabulary():
    vectors = BlankVectors(size=3).fit(Tokens.from_lists([["rare", "twice"], ["twice"]]))
    embedded = vectors.transform(Tokens.from_lists([["new", "twice", "rare"]]))
    assert embedded.ids.tolist() == [OUT_OF_VOCABULARY, FIRST_WORD, OUT_OF_VOCABULARY]
    assert embedded.vectors.tolist() == [[0, 0, 0]] * (FIRST_WORD + 1)


def test_max_words_selects_most_frequent_words():
    tokens = Tokens.from_lists([["two"] * 2, ["four"] * 4, ["three"] * 3])
    assert BlankVectors(max_words=2).fit(tokens).words_ == ["four", "three"]
