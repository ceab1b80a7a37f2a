"""Series of emails judged with `group_by`, against the same emails joined into one text.

python -m benchmarks.series

The exit status is 1 if a series of 5 or 10 is less accurate than the joined text, or if its mean
top probability is more than 0.05 from its accuracy.
"""

import sys

import numpy as np

from author_id import Attributor
from benchmarks.message_splits import assign_series, load_emails, split_messages

CANDIDATE_COUNT = 25


def main() -> bool:
    train, test = split_messages(load_emails(is_development=False), CANDIDATE_COUNT)
    model = Attributor().fit(train["text"], train["label"])
    test, has_passed = test[test["label"].isin(model.classes_)], True
    print("Emails  Series  Accuracy  Mean top probability  Accuracy when joined")
    for size in (1, 5, 10):
        emails = assign_series(test, size)
        joined = emails.groupby("series", sort=False).agg({"label": "first", "text": "\n\n".join})
        probabilities = model.predict_proba(emails["text"], group_by=emails["series"])
        accuracy = np.mean(model.classes_[probabilities.argmax(axis=1)] == joined["label"])
        top_probability = probabilities.max(axis=1).mean()
        joined_accuracy = model.score(joined["text"], joined["label"])
        print(
            f"{size:6}{len(joined):8}{accuracy:10.3f}{top_probability:22.3f}{joined_accuracy:22.3f}"
        )
        if size > 1:
            has_passed &= accuracy >= joined_accuracy and abs(top_probability - accuracy) <= 0.05
    return has_passed


if __name__ == "__main__":
    sys.exit(not main())
