import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from author_id import Attributor
from author_id.corpus.documents import as_documents
from author_id.corpus.estimator_input import as_grouped_documents
from author_id.errors import UserError
from author_id.evidence.explanation import explain
from author_id.evidence.occlusion import delete_span, find_word_spans
from author_id.evidence.offsets import locate_segments
from author_id.text.normalising import normalise_typography, normalise_unicode
from tests.support import generate_corpus


def fit_model(preset="fast", words=14):
    train = generate_corpus(4200 // words, words=words)
    return Attributor(preset).fit(train["text"], train["author"])


@pytest.fixture(scope="module")
def model():
    return fit_model()


@pytest.fixture(scope="module")
def document_model():
    return fit_model(words=600)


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
def test_deleting_top_words_lowers_probability_more_than_random_words(model, preset):
    model = model if preset == "fast" else fit_model(preset)
    rng, decreases = np.random.default_rng(0), []
    for text in generate_corpus(12, seed=9, words=20)["text"]:
        explanation = explain_text(model, text)
        spans = explanation.occluded_segments[0].spans
        scores = explanation.occluded_segments[0].scores
        orders = np.argsort(-scores), rng.permutation(len(spans))
        occluded = [delete_spans(text, [spans[index] for index in order[:3]]) for order in orders]
        probabilities = model.predict_proba([text, *occluded])
        assert explanation.answer.shares[0][1] == pytest.approx(probabilities[0].max(), abs=1e-5)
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
    assert dict(explanation.word_scores)["barley"] == pytest.approx(original - occluded, 1e-3)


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


@pytest.mark.parametrize("fixture_name", ["model", "document_model"])
def test_change_point_is_within_one_window_of_boundary(fixture_name, request):
    model = request.getfixturevalue(fixture_name)
    first, second = generate_long_text("town", 250), generate_long_text("coast", 150)
    explanation = explain_text(model, f"{first} {second}", words=200, window=300)
    rolling, boundary = explanation.rolling, sum(word[0].isalpha() for word in first.split())

    assert [span.label for span in rolling.spans] == ["town", "coast"]
    assert abs(rolling.spans[1].first_word - boundary) < rolling.window_word_count < 400
    is_far = np.abs(rolling.centres - boundary) > rolling.window_word_count
    expected = np.where(rolling.centres < boundary, 2, 0)
    np.testing.assert_array_equal(
        rolling.windows.filter(like="p_").values.argmax(axis=1)[is_far], expected[is_far]
    )
    assert 200 <= sum(len(segment.spans) for segment in explanation.occluded_segments) < 400
    assert "most extreme log odds" in explanation.note


@pytest.mark.parametrize("open_set", [False, True])
def test_distribution_and_only_span_have_the_confidence_of_the_prediction(document_model, open_set):
    text = " ".join(generate_corpus(6, seed=5, words=600)["text"][1::3])
    explanation = explain_text(document_model, text, words=1, open_set=open_set)
    (confidence,) = document_model.chain_.predict(as_documents([text]), open_set).confidences
    probabilities = explanation.answer.list_probabilities()
    (span,) = explanation.rolling.spans
    assert probabilities[0][1] == pytest.approx(confidence)
    assert (span.label, span.confidence) == (explanation.answer.predicted, confidence)
    assert dict(probabilities).keys() == {"coast", "field", "town", "someone else"}


@pytest.mark.parametrize(("text", "reason"), [("", "empty"), ("Привет, мир", "another language")])
def test_text_without_known_features_has_a_reason_and_no_evidence(model, text, reason):
    explanation = explain_text(model, text)
    assert not explanation.occluded_segments
    assert explanation.rolling is None
    assert reason in explanation.answer.format_line()
    assert "%" not in explanation.answer.format_line()


def test_series_is_one_explanation_that_agrees_with_the_prediction(model):
    texts = [*generate_corpus(90, seed=7)["text"][::3], "", "Привет"]
    series = as_grouped_documents(texts, ["letters"] * len(texts))
    explanation = explain(model.chain_, series, words=30)
    decisions = model.chain_.predict(series, open_set=False)
    assert explanation.document == "letters"
    assert explanation.answer.list_probabilities()[0] == ("coast", decisions.confidences[0])
    assert explanation.rolling.spans[0].confidence == decisions.confidences[0]
    *members, remainder = explanation.member_contributions
    assert abs(remainder.log_odds) < 0.5 * sum(part.log_odds for part in members)
    assert explanation.segment_count == len(texts)


def test_against_selects_the_rival_unless_it_is_the_top_label(model):
    text = "The gull and the barley with the tide."
    explanation = explain_text(model, text, against="town")
    assert (explanation.top_label, explanation.runner_up_label) == ("coast", "town")
    coast, _, town = model.predict_proba([text])[0]
    assert explanation.log_odds == pytest.approx(np.log(coast / town), abs=1e-3)
    assert explain_text(model, text, against="coast").runner_up_label == "field"
    with pytest.raises(UserError, match=r"no label 'moor'.*'coast', 'field', 'town'"):
        explain_text(model, text, against="moor")


def test_contributions_account_for_the_log_odds_of_a_long_text(document_model):
    model = document_model
    text = generate_corpus(1, seed=3, words=900, author_word_fraction=0.1)["text"][0]
    explanation = explain_text(model, text, words=50)
    *members, remainder = explanation.member_contributions
    assert abs(remainder.log_odds) < 0.5 * sum(abs(part.log_odds) for part in members)
    assert {name for part in members for name in part.members} == set(
        model.chain_.ensemble.member_names
    )
    assert "Order of the most frequent words" in [part.description for part in members]
    total = sum(part.log_odds for part in explanation.member_contributions)
    assert total == pytest.approx(explanation.log_odds)
    assert explanation.word_rates[0].log_odds > 0
    assert sum(rate.log_odds for rate in explanation.word_rates) > 0
    assert explanation.word_scores == []


def test_word_rates_equal_direct_counts_and_include_absent_words(model):
    text = generate_long_text("coast", 40).replace("barley", "the").replace("Barley", "The")
    rates = {
        rate.word: rate for rate in explain_text(model, text, words=1, against="field").word_rates
    }
    train = generate_corpus(300)
    words = train.groupby("author")["text"].agg(" ".join).str.lower().str.findall(r"\w+")
    expected = [
        1000 * words[label].count("barley") / len(words[label]) for label in words.index[:2]
    ]
    assert rates["barley"][1:4] == pytest.approx([0, *expected], abs=0.5)
    assert rates["barley"].log_odds > 0


def test_word_rates_are_measured_in_any_script():
    table = generate_corpus(63, words=300)
    texts = table["text"].str.lower().str.translate({code: code + 975 for code in range(97, 123)})
    model = Attributor("word_lm").fit(texts[:60], table["author"][:60])
    assert explain_text(model, texts[60], words=1).word_rates[0].log_odds > 0


def test_log_odds_of_an_absent_word_predict_the_effect_of_inserting_it(document_model):
    text = generate_long_text("coast", 60).replace("barley", "the").replace("Barley", "The")
    explanation = explain_text(document_model, text, words=1, against="field")
    rate = next(rate for rate in explanation.word_rates if rate.word == "barley")
    neutral_rate = (rate.rival_rate - rate.top_rate) / np.log(rate.rival_rate / rate.top_rate)
    words = text.split()
    for index in range(len(words) - 1, 0, -round(1000 / neutral_rate)):
        words.insert(index, "barley")
    coast, field, _ = document_model.predict_proba([" ".join(words)])[0]
    assert rate.log_odds == pytest.approx(explanation.log_odds - np.log(coast / field), rel=0.5)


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
    assert min(spans[0].confidence, spans[2].confidence) > 0.5
    assert spans[1].confidence > 1 - spans[0].confidence
    for span in spans:
        assert text[span.start_offset :].split()[0] in span.opening_words.split()[:3]
    closed_spans = explain_text(model, text, words=1, window=300).rolling.spans
    assert "<unknown>" not in [span.label for span in closed_spans]
