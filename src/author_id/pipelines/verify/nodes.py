import pandas as pd

from author_id.corpus.pairs import Pairs
from author_id.report.verification_page import render_verification_page
from author_id.utils.diagnostics import add_notes, get_notes
from author_id.verification.model import FittedVerifier


def verify_pairs(verifier: FittedVerifier, pairs: Pairs) -> tuple[pd.DataFrame, str]:
    """Return the table of decisions and the HTML report."""
    verification = verifier.verify(pairs)
    notes = *verifier.index_.notes_, *get_notes(pairs.documents), *verification.list_notes()
    table = add_notes(verification.to_table(), *notes)
    return table, render_verification_page(verifier, verification)
