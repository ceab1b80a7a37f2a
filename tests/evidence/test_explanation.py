import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id import Attributor
from author_id.corpus.documents import as_documents
from author_id.errors import UserError
from author_id.evidence.explanation import explain
from author_id.evidence.occlusion import delete_span, find_word_spans, rank_words
from author_id.evidence.offsets import locate_segments
from author_id.text.normalising import normalise_typography, normalise_unicode
from tests.support import generate_corpus


def fit_model(preset="fast", words=14):
    train = generate_corpus(4200 // words, words=words)
    return Attributor(preset).fit(train["text"], train["author"])


@pytest.fixture(scope="module")
def model():
    return fit_model()


def explain_text(model, text, **options):
    return explain(model.chain_, as_documents([text]), **options)


def generate_long_text(author, sentence_count, seed=5):
    table = generate_corpus(3 * sentence_count, seed)
    return " ".join(table["text"][table["author"] == author])


def delete_spans(text, spans):
    for span in sorted(spans, reverse=True):
        text = delete_span(text, span)
    return text


@pytest.mark.parametrize("preset", ["fast", "logistic_tfidf", "delta"])
def test_deleting_top_words_lowers_probability_more_than_random_words(preset):
    model, rng, decreases = fit_model(preset), np.random.default_rng(0), []
    for text in generate_corpus(20, seed=9, words=20)["text"]:
        explanation = explain_text(model, text)
        spans = explanation.occluded_segments[0].spans
        scores = explanation.occluded_segments[0].scores
        orders = np.argsort(-scores), rng.permutation(len(spans))
        occluded = [delete_spans(text, [spans[index] for index in order[:3]]) for order in orders]
        probabilities = model.predict_proba([text, *occluded])
        np.testing.assert_allclose(probabilities[0], explanation.probabilities, atol=1e-5)
        top_probabilities = probabilities[:, probabilities[0].argmax()]
        decreases.append(top_probabilities[0] - top_probabilities[1:])
    top_decrease, random_decrease = np.mean(decreases, axis=0)
    assert top_decrease > max(0.25, 4 * random_decrease)


def test_occlusion_score_equals_decrease_in_log_odds(model):
    explanation = explain_text(model, "The gull and the barley with the tide.")
    assert (explanation.top_label, explanation.runner_up_label) == ("coast", "field")
    probabilities = model.predict_proba(
        ["The gull and the barley with the tide.", "The gull and the with the tide."]
    )
    original, occluded = np.log(probabilities[:, 0] / probabilities[:, 1])
    assert rank_words(explanation.occluded_segments, -1)[0] == (
        "barley",
        pytest.approx(occluded - original, 1e-3),
    )


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("a big dog", "big", "a dog"),
        ("it was big, too", "big", "it was, too"),
        ("big, too", ",", "big too"),
        ('he said "big dog"', "big", 'he said "dog"'),
        ("well-known", "-", "well known"),
        ("我爱你", "爱", "我你"),
    ],
)
def test_delete_span_normalises_spacing(text, word, expected):
    span = next(span for span in find_word_spans(text) if text[slice(*span)] == word)
    assert delete_span(text, span) == expected


@pytest.mark.parametrize("training_words", [14, 600], ids=["short_texts", "long_documents"])
def test_change_point_is_within_one_window_of_boundary(training_words):
    model = fit_model(words=training_words)
    first, second = generate_long_text("town", 250), generate_long_text("coast", 150)
    explanation = explain_text(model, f"{first} {second}", words=200, window=300)
    rolling, boundary = explanation.rolling, sum(word[0].isalpha() for word in first.split())

    assert [span.label for span in rolling.spans] == ["town", "coast"]
    assert abs(rolling.spans[1].first_word - boundary) < rolling.window_word_count < 400
    is_far = np.abs(rolling.centres - boundary) > rolling.window_word_count
    expected = np.where(rolling.centres < boundary, 2, 0)
    np.testing.assert_array_equal(rolling.probabilities.argmax(axis=1)[is_far], expected[is_far])
    assert 200 <= sum(len(segment.spans) for segment in explanation.occluded_segments) < 400
    assert "most extreme log odds" in explanation.note


def test_single_author_text_has_one_span_and_short_text_has_none(model):
    rolling = explain_text(model, generate_long_text("field", 300), words=1).rolling
    assert [span.label for span in rolling.spans] == ["field"]
    assert explain_text(model, "The sea.").rolling is None


@pytest.mark.parametrize("text", ["", "Привет, мир"])
def test_text_without_known_features_has_no_occlusion_scores(model, text):
    explanation = explain_text(model, text)
    assert not explanation.occluded_segments
    assert "priors" in explanation.note


def test_against_selects_the_rival_unless_it_is_the_top_label(model):
    text = "The gull and the barley with the tide."
    explanation = explain_text(model, text, against="town")
    assert (explanation.top_label, explanation.runner_up_label) == ("coast", "town")
    coast, _, town = model.predict_proba([text])[0]
    assert explanation.log_odds == pytest.approx(np.log(coast / town), abs=1e-3)
    assert explain_text(model, text, against="coast").runner_up_label == "field"
    with pytest.raises(UserError, match=r"no label 'moor'.*'coast', 'field', 'town'"):
        explain_text(model, text, against="moor")


def test_contributions_account_for_the_log_odds_of_a_long_text():
    model = fit_model(words=600)
    text = generate_corpus(1, seed=3, words=900, author_word_fraction=0.1)["text"][0]
    explanation = explain_text(model, text, words=50)
    *members, remainder = explanation.member_contributions
    assert abs(remainder.log_odds) < 0.5 * sum(abs(part.log_odds) for part in members)
    assert {name for part in members for name in part.members} == set(
        model.chain_.ensemble.member_names
    )
    assert "Order of the most frequent words" in [part.description for part in members]
    for parts in explanation.member_contributions, explanation.summarise_words():
        assert sum(part.log_odds for part in parts) == pytest.approx(explanation.log_odds)


def test_word_rates_equal_direct_counts_and_include_absent_words(model):
    text = generate_long_text("coast", 40).replace("barley", "the").replace("Barley", "The")
    rates = {rate.word: rate for rate in explain_text(model, text, against="field").word_rates}
    train = generate_corpus(300)
    words = train.groupby("author")["text"].agg(" ".join).str.lower().str.findall(r"\w+")
    expected = [
        1000 * words[label].count("barley") / len(words[label]) for label in words.index[:2]
    ]
    assert rates["barley"][1:4] == pytest.approx([0, *expected], abs=0.5)
    assert rates["barley"].favours_top


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from(["_x_ “ﬁ”", "e\u0301--", "김\n", "a.", "a"]), min_size=9, max_size=40)
)
def test_segment_offsets_cover_the_same_text_before_cleaning(words):
    header = "A TITLE\n\n"
    parts = [" ".join(["Zed", *words[start::3], "end"]) for start in range(3)]
    original = header + " PAGE 7 ".join(parts)
    segments = [normalise_typography(normalise_unicode(part)) for part in parts]
    assert [original[start:end] for start, end in locate_segments(original, segments)] == parts


def test_open_set_marks_an_inserted_span_by_an_unknown_author():
    table = generate_corpus(36, words=600, author_word_fraction=0.1)
    train = table[table["author"] != "town"]
    model = Attributor().fit(train["text"], train["author"])
    # The host's parts are drawn like its training texts, so that only the insertion is atypical.
    new = generate_corpus(24, seed=5, words=600, author_word_fraction=0.1).groupby("author")["text"]
    host, insertion = new.get_group("coast"), new.get_group("town")
    parts = [" ".join(texts) for texts in (host[:4], insertion[:4], host[4:])]
    text = "\n\n".join(parts).replace(" the ", "  the ")
    spans = explain_text(model, text, words=1, window=300, open_set=True).rolling.spans

    assert [span.label for span in spans] == ["coast", "<unknown>", "coast"]
    expected = text.index("\n\n"), text.rindex("\n\n")
    assert (spans[1].start_offset, spans[1].end_offset) == pytest.approx(expected, abs=2000)
    assert min(span.confidence for span in spans) > 0.5
    for span in spans:
        assert text[span.start_offset :].split()[0] in span.opening_words.split()[:3]
    closed_spans = explain_text(model, text, words=1, window=300).rolling.spans
    assert "<unknown>" not in [span.label for span in closed_spans]
