import pytest

from author_id.text.language import is_english

FRENCH = "On a vu son chien dans la rue, mais il ne nous a pas suivis. "
ENGLISH = "We saw his dog in the street, but it did not follow us. "


@pytest.mark.parametrize("text", [ENGLISH, "lol r u coming 2nite? tell me what time k"])
def test_is_english_accepts_english(text):
    assert is_english([text])


@pytest.mark.parametrize(
    "text",
    [
        FRENCH,
        "No me he ido a la casa, pero has visto a mi perro.",
        "Non so come mai il cane è in casa a dormire.",
        "To jest on, a my idziemy do domu i to tam.",
        "Was will er also in die Stadt bringen, so am Abend?",
        "Het was in de tuin, of we hadden hem over het hoofd gezien.",
        "국민 청원에 동의합니다",
        "",
    ],
)
def test_is_english_rejects_other_languages(text):
    assert not is_english([text])


def test_is_english_samples_entire_document():
    assert is_english([FRENCH * 50 + ENGLISH * 1000])
    assert not is_english([ENGLISH * 50 + FRENCH * 1000])
