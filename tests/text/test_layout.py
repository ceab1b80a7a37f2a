import pytest

from author_id.text.layout import remove_numbered_headings, remove_speaker_labels

SPEECHES = ["The tide is out.", "Then we walk.", "Not in these shoes!", "Stay, then.", "I will."]


@pytest.mark.parametrize("separator", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "template",
    [
        "{upper}.\n{speech}",
        "{upper}\n{speech}",
        "{name}: {speech}",
        "{name}\n\n{speech}",
        "  _{name}._ {speech}",
        "{upper} (rising). {speech} [Goes to the\nwindow.]",
        "{upper}. (_Aside._) {speech}\nExit {name}.",
    ],
)
def test_play_keeps_only_its_speeches(template, separator):
    names = ["Ann", "Mr. Hale", "Ann", "Mr. Hale", "Ann"]
    play = separator.join(
        template.format(name=name, upper=name.upper(), speech=speech)
        for name, speech in zip(names, SPEECHES, strict=True)
    )
    assert remove_speaker_labels(play).split() == " ".join(SPEECHES).split()


@pytest.mark.parametrize(
    "paragraphs",
    [
        [f"Yes. {SPEECHES[0]}", f"No. {SPEECHES[1]}", f"Yes. {SPEECHES[2]}", *SPEECHES * 2],
        [f"{day}: rain [heavy]" for day in ("Monday", "Tuesday", "Friday", "Sunday")],
        [f"Note: {speech}" for speech in SPEECHES],
    ],
)
def test_prose_and_lists_are_not_plays(paragraphs):
    assert remove_speaker_labels(text := "\n\n".join(paragraphs)) == text


@pytest.mark.parametrize(
    "heading", ["CHAPTER IV.", "Chapter 12: The fog", "ACT II\nTHE QUAY", "-IX-", "7."]
)
def test_numbered_heading_is_removed(heading):
    text = f"{heading}\n\nIt rained.\n\n{heading}\n\nIt cleared."
    assert remove_numbered_headings(text).strip() == "It rained.\n\nIt cleared."


def test_sentence_about_a_chapter_is_preserved():
    text = "We read on.\n\nChapter 4 was the best.\n\nPart I kept for myself.\n\nIt ended."
    assert remove_numbered_headings(text).strip() == text
