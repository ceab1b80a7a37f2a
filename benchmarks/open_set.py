"""Macro-F1 over the known authors on PAN 2019's open-set problems.

    python -m benchmarks.open_set [--preset NAME] [--development]

`--development` scores the problems that the design was chosen on instead: PAN 2018's with authors
left out. The exit status is 1 if the mean is below `MIN_MACRO_F1`.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from author_id import Attributor
from author_id.attribution.open_set import UNKNOWN
from benchmarks.corpora import Split, list_problems, load_split

MIN_MACRO_F1 = 0.72


def iter_development_problems() -> Iterator[tuple[str, Split]]:
    """Yield splits with 9 of 20 authors known, and about 3 in 8 texts by unknown authors."""
    rng = np.random.default_rng(0)
    for name in list_problems("pan18")[::2]:
        train, test = load_split(name)
        for draw in range(4):
            authors = rng.choice(train["label"].unique(), 9, replace=False)
            known, unknown = (
                test[test["label"].isin(authors) == is_known] for is_known in (True, False)
            )
            unknown = unknown.sample(min(len(unknown), round(0.6 * len(known))), random_state=0)
            yield (
                f"{name}/{draw}",
                (train[train["label"].isin(authors)], pd.concat([known, unknown])),
            )


def evaluate_problem(preset: str, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    model = Attributor(preset).fit(train["text"], train["label"])
    known = test["label"].isin(model.classes_).to_numpy()
    true_labels = np.where(known, test["label"], UNKNOWN)
    closed_set, open_set = model.predict(test["text"]), model.predict(test["text"], open_set=True)

    def compute_macro_f1(predicted: np.ndarray) -> float:
        # An author with no test text has no F1.
        return f1_score(
            true_labels, predicted, labels=np.unique(true_labels[known]), average="macro"
        )

    return {
        "macro_f1": compute_macro_f1(open_set),
        "never_unknown": compute_macro_f1(closed_set),
        "perfect_rejection": compute_macro_f1(np.where(known, closed_set, UNKNOWN)),
        "unknown_recall": np.mean(open_set[~known] == UNKNOWN),
        "false_rejection_rate": np.mean(open_set[known] == UNKNOWN),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    test_problems = ((name, load_split(name)) for name in list_problems("pan19"))
    problems = iter_development_problems() if options.development else test_problems
    table = pd.DataFrame(
        {name: evaluate_problem(options.preset, *split) for name, split in problems}
    ).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())
    if options.development:
        return 0
    is_met = table.loc["mean", "macro_f1"] >= MIN_MACRO_F1
    print(f"Mean macro-F1 >= {MIN_MACRO_F1}: {'met' if is_met else 'MISSED'}")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
