"""Score pairs with the `lambdag` package, in the settings of its README.

Usage: PYTHON lambdag_peer.py PROBLEMS.json. PYTHON needs only `pip install lambdag`. Prints the
CPU seconds and the scores as JSON.
"""

import json
import sys
import time
from pathlib import Path

from lambdag import LambdaGMethod

problems = json.loads(Path(sys.argv[1]).read_text())
method = LambdaGMethod(
    basis="tokens",
    order=10,
    smoothing="kneser_ney",
    lowercasing=False,
    sentenize=True,
    num_references=30,
    # This calibration needs no training problems, which halves the peer's time.
    calibration="square_root",
    random_seed=0,
)
pairs = [(known, "known", questioned, "questioned") for known, questioned in problems["pairs"]]
start = time.process_time()
probabilities = method.predict_proba(pairs, {"reference": problems["reference"]})[:, 1]
print(json.dumps({"seconds": time.process_time() - start, "scores": probabilities.tolist()}))
