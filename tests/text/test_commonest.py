from author_id.text.commonest import CommonestTokens
from author_id.text.tokens import Tokens


def test_transform_retains_only_most_frequent_training_tokens():
    view = CommonestTokens(keep=2).fit(Tokens.from_lists([["c", "a", "b"], ["a", "b", "a"]]))
    test_tokens = Tokens.from_lists([["c", "c", "c", "b", "a"], ["d"]])
    assert view.transform(test_tokens).to_lists() == [["b", "a"], []]
