import pandas as pd
import pytest

from author_id.text.messages import MessageStripper, strip_message
from author_id.utils.diagnostics import get_notes

HEADERS = "From: ann@example.org\nNewsgroups: rec.boats\nReferences: <1@a>\n\t<2@b>\nLines: 9\n\n"
BODY = "Note: oak lasts longer.\n\nI would not use pine\n:-) ever."


@pytest.mark.parametrize(
    "message",
    [
        HEADERS + BODY,
        (HEADERS + BODY).replace("\n", "\r\n"),
        f"{HEADERS}Archive-name: boats/faq\nVersion: 2\n\n{BODY}",
        f"{HEADERS}In article <1@a>\nBen writes:\n> Pine?\n|> Oak?\nBR> Elm?\n{BODY}",
        f"ben@example.org muses thus:\n: Pine?\n\n{BODY}",
        f"{BODY}\n\nOn Monday, 3 May, Ben wrote:\n> Pine?",
        f"{BODY}\n-- \nAnn Marsh, boatwright",
        f"{BODY}\n\n==========\nAnn Marsh | Boats\n==========\n",
        f"{BODY}\n-----Original Message-----\nFrom: Ben\nPine?",
    ],
)
def test_strip_message_returns_only_sender_text(message):
    assert strip_message(message) == BODY


@pytest.mark.parametrize(
    "text", ["Date: tonight?", "Ann: hello\nBen: hello", "Hello all.\n\nWoods\n-----\nOak is best."]
)
def test_strip_message_preserves_plain_text(text):
    assert strip_message(text) == text


def test_fully_quoted_message_becomes_empty_row():
    result = MessageStripper().fit_transform(pd.DataFrame({"text": [HEADERS + "> Pine?", BODY]}))
    assert result["text"].tolist() == ["", BODY]
    assert "1 of 2" in get_notes(result)[0]
