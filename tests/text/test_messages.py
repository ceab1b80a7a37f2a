import pandas as pd
import pytest

from author_id.text.messages import MessageStripper, strip_message, strip_message_body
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


@pytest.mark.parametrize(
    "other_text",
    [
        "Am 03.05.2021 um 10:00 schrieb Ben:\n> Kiefer?",
        "Le 3 mai 2021, Ben a écrit\xa0:\n\n> Du pin ?",
        "Il giorno 3 mag 2021 Ben ha scritto:\n> Pino?",
        "On Mon, 3 May 2021, Ben Roe <\nben@example.org> wrote:\n> Pine?",
        "On 3 May 2021, Ben wrote:\nPine?",
        "De : Ben\nEnvoyé : lundi\nObjet : Bois\n\nDu pin ?",
        f"{'_' * 32}\nVon: Ben\nGesendet: Montag\n\nKiefer?",
        "Da: Ben <ben@example.org>\nInviato: 3 maggio 10:00\nA: Ann\nOggetto: Legno\n\nPino?",
        "Begin forwarded message:\n\nFrom: Ben\nSubject: Wood\n\nPine?",
        "----- Forwarded by Ann on 05/03/2021 -----\nPine?",
        "---------- Forwarded message ---------\nPine?",
    ],
)
def test_reply_or_forward_is_removed_even_if_the_sender_adds_nothing(other_text):
    assert strip_message_body(f"Oak.\n\n{other_text}") == "Oak."
    assert strip_message_body(other_text) == ""


@pytest.mark.parametrize(
    "body",
    [
        "Oak.\n\n--\n\nAnd another thing.",
        "Date: tonight\nTo: do\n\nOak.",
        "On Sunday my aunt wrote:\n\nBuy oak.",
        f"Oak.\n{'_' * 32}\nAnd another thing.",
    ],
)
def test_senders_own_separators_and_lists_remain(body):
    assert strip_message_body(body) == body


def test_interleaved_answers_remain_without_the_signature():
    body = "On 3 May, Ben wrote:\n> Pine?\nNo.\n> Oak?\nYes.\n--\nAnn"
    assert strip_message_body(body) == "No.\nYes."


def test_fully_quoted_message_becomes_empty_row():
    result = MessageStripper().fit_transform(pd.DataFrame({"text": [HEADERS + "> Pine?", BODY]}))
    assert result["text"].tolist() == ["", BODY]
    assert "1 of 2" in get_notes(result)[0]
