import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id.report.answers import Answer

SHARES = [("jay", 0.99), ("madison", 0.01)]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(1e-3, 1), min_size=2, max_size=12), st.floats(0, 1), st.integers(2, 10))
def test_distribution_sums_to_one_and_starts_with_the_confidence(weights, unknown, max_count):
    shares = [*zip("abcdefghijkl", np.sort(weights)[::-1] / sum(weights), strict=False)]
    probabilities = Answer("a", "", unknown, shares).list_probabilities(max_count)
    assert probabilities[:2] == [("a", (1 - unknown) * shares[0][1]), ("someone else", unknown)]
    assert sum(probability for _, probability in probabilities) == pytest.approx(1)
    assert ("other candidates" in dict(probabilities)) == (len(shares) > max_count)


@pytest.mark.parametrize(
    ("answer", "headline", "line"),
    [
        (Answer("jay", "", 0.1, SHARES), "Likely: jay", "jay 89.1%, someone else 10.0%"),
        (Answer("jay", "", 0.9, SHARES), "Probably someone else", "jay 9.9%, someone else 90.0%"),
        (Answer("<unknown>", "", 0.9, SHARES), "Likely: an unknown", "someone else 90.0%, jay 9.9"),
        (Answer("jay", "too short", 0.5, SHARES), "No answer: the text is too short", "No answer"),
        (Answer(None, "empty", 1.0, SHARES), "No answer: the text is empty", "No answer"),
    ],
)
def test_headline_and_line_agree_with_the_distribution(answer, headline, line):
    assert answer.format_headline().startswith(headline)
    assert answer.format_line().startswith(line)
