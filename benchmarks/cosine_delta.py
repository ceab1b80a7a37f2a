"""The peer of `author-id explore`: Cosine Delta in plain scikit-learn and SciPy.

python benchmarks/cosine_delta.py DIRECTORY CLUSTER_COUNT OUTPUT.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import pdist
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize, scale

if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.txt"))
    counts = CountVectorizer(input="filename", token_pattern=r"\w+").fit_transform(paths)
    most_frequent = np.argsort(-np.ravel(counts.sum(axis=0)))
    z_scores = scale(normalize(counts, "l1")[:, most_frequent[:2000]].toarray())
    clusters = fcluster(ward(pdist(z_scores, "cosine")), int(sys.argv[2]), "maxclust")
    table = pd.DataFrame({"id": [path.name for path in paths], "cluster": clusters})
    table.to_csv(sys.argv[3], index=False)
