import textwrap

import numpy as np
import pandas as pd
import pytest

from author_id.corpus.profile import add_profile
from author_id.text.boilerplate import BoilerplateStripper
from author_id.text.recurring import find_recurring_lines, remove_lines
from author_id.text.removals import get_removals
from author_id.utils.diagnostics import get_notes
from tests.support import generate_corpus

BODIES = generate_corpus(12, words=150)["text"].tolist()
FOOTER = "This message is confidential. If it was not meant for you, delete it and tell the sender."


TEMPLATES = [
    f"{{body}}\n\n{FOOTER}",
    "{body}\nSent from my phone",
    "Home\n\n← Tale {number}\n\nAll the tales:\n\n{body}",
    "{body}\n\nAnn Marsh\nHarbour Office\n555-010{number}",
]


def strip_texts(training_texts, texts=None, closed_set=False):
    table = add_profile(pd.DataFrame({"text": training_texts}), closed_set=closed_set)
    stripper = BoilerplateStripper().fit(table)
    return stripper.transform(pd.DataFrame({"text": texts or training_texts}))["text"].tolist()


@pytest.mark.parametrize(
    "template", [*TEMPLATES, "In which the author considers {body:.12}s\n\n{body}"]
)
def test_template_around_different_texts_is_removed(template):
    texts = [template.format(body=body, number=index) for index, body in enumerate(BODIES[:3])]
    assert strip_texts(texts) == BODIES[:3]


@pytest.mark.parametrize("template", TEMPLATES)
def test_template_is_removed_from_texts_without_line_breaks(template):
    texts = [
        " ".join(template.format(body=body, number=index).split())
        for index, body in enumerate(BODIES[:5])
    ]
    assert strip_texts(texts[:3] + BODIES[5:], texts) == BODIES[:5]
    assert strip_texts(texts[:3], [texts[4].upper()]) == [BODIES[4].upper()]
    assert strip_texts(texts, closed_set=True) == texts


@pytest.mark.parametrize("convert", [str.upper, lambda text: textwrap.fill(text, 25)])
def test_block_matches_in_another_case_or_line_width(convert):
    hashes = find_recurring_lines([f"{body}\n\n{textwrap.fill(FOOTER, 60)}" for body in BODIES])
    assert remove_lines(f"One.\n\n{convert(FOOTER)}\n\nTwo.", hashes) == "One.\n\nTwo."


@pytest.mark.parametrize(
    "texts",
    [
        [f"{body}\n\nThanks,\nAnn" for body in BODIES],
        [f"{BODIES[0]}\n{BODIES[1]}\n{body[:80]}" for body in BODIES[2:5]],
        ["Call this number to claim your prize"] * 5,
        [f"It was a long time before {body.lower()}" for body in BODIES],
        [f"{body[:80]}. {BODIES[0]}" for body in BODIES[2:6]],
    ],
    ids=["sign-off", "near duplicates", "duplicates", "idiom", "one-line near duplicates"],
)
def test_short_habits_and_duplicates_are_preserved(texts):
    assert strip_texts(texts) == texts


@pytest.mark.parametrize("separator", ["\n\n", " "])
def test_footer_does_not_take_a_rare_sign_off_along(separator):
    texts = [f"{body}{separator}Thanks," for body in BODIES[:4]] + BODIES[4:]
    assert strip_texts([f"{text}{separator}{FOOTER}" for text in texts]) == texts


@pytest.mark.parametrize("separator", ["\n\n", " "])
def test_footer_does_not_take_a_common_sign_off_along(separator):
    texts = [f"{body}\n\nThanks," for body in BODIES]
    assert strip_texts([f"{each}{separator}{FOOTER}" for each in texts[:4]] + texts[4:]) == texts


def test_footer_longer_than_its_messages_is_removed():
    messages = [body[:40].strip() for body in BODIES]
    assert strip_texts([f"{each}\n{FOOTER}" for each in messages]) == messages


@pytest.mark.parametrize("seed", range(5))
def test_result_is_a_subsequence_of_the_lines(seed):
    random = np.random.default_rng(seed)
    lines = [*BODIES, FOOTER, FOOTER, "", " ", "12", "İß\ud800", "漢字" * 9]
    texts = ["\n".join(random.choice(lines, random.integers(8))) for _ in range(8)]
    hashes = find_recurring_lines(texts)
    for text in texts:
        cleaned = remove_lines(text, hashes)
        remaining_lines = iter(map(str.strip, text.split("\n")))
        assert all(line in remaining_lines for line in cleaned.strip().splitlines() if line.strip())


def test_stripper_reports_training_lines_in_new_texts_and_stores_only_hashes():
    stripper = BoilerplateStripper().fit(pd.DataFrame({"text": [f"{b}\n{FOOTER}" for b in BODIES]}))
    result = stripper.transform(pd.DataFrame({"text": [f"New.\n{FOOTER}", FOOTER, "Clean."]}))
    assert result["text"].tolist() == ["New.", "", "Clean."]
    assert get_removals(result)["reason"].tolist() == ["recurring lines"] * 2
    assert get_notes(result) == ["Removed recurring lines from 2 of 3 texts."]
    assert "confidential" not in repr(stripper.__getstate__())
