"""The output files of `explore`."""

from itertools import batched

import numpy as np
import pandas as pd

from author_id.exploration.clustering import choose_replicate_count
from author_id.exploration.parameters import Distance
from author_id.exploration.trees import format_newick
from author_id.io.output.csv_format import format_csv
from author_id.report.exploration_plots import CHART_BUILDERS
from author_id.report.rendering import render_template
from author_id.text.removals import get_removals
from author_id.utils.diagnostics import get_notes

_DISTANCE_NAMES = {
    "style": "Style distance on {:,} character and word n-grams",
    "cosine": "Cosine Delta on {:,} words",
    "burrows": "Burrows's Delta on {:,} words",
}
_KEY_WORD_COUNT = 20
_MAX_TABLE_BYTES, _BYTES_PER_NUMBER, _BYTES_PER_ZERO = 50_000_000, 23, 2
OMISSION_NOTE = "Omitted {}, which would take over 50 MB; pass --large-tables to write it."


def summarise_clusters(
    assignments: pd.DataFrame, neighbours: pd.DataFrame, vectors: np.ndarray, distance: Distance
) -> dict[str, str | float]:
    """Return the counts and, if texts share labels, how well clusters and neighbours match them."""
    summary: dict[str, str | float] = {
        "method": _DISTANCE_NAMES[distance].format(vectors.shape[1]),
        "text_count": len(assignments),
        "cluster_count": assignments["cluster"].nunique(),
    }
    labelled = assignments[assignments["label"] != ""]
    has_peer = labelled["label"].duplicated(keep=False)
    if has_peer.any():
        # Imported here because every Kedro run imports this module.
        from sklearn.metrics import adjusted_rand_score

        labels = assignments.set_index("id")["label"]
        nearest = neighbours.drop_duplicates("id").set_index("id")["neighbour"].map(labels)
        ids = labelled["id"][has_peer]
        summary["neighbour_accuracy"] = float((nearest[ids] == labels[ids]).mean())
        summary["adjusted_rand_index"] = adjusted_rand_score(labelled["label"], labelled["cluster"])
    return summary


def render_files(
    zeta: pd.DataFrame,
    summary: dict[str, str | float],
    samples: pd.DataFrame,
    assignments: pd.DataFrame,
    frequencies: pd.DataFrame,
    distances: np.ndarray,
    neighbours: pd.DataFrame,
    dendrogram: pd.DataFrame,
    consensus: pd.DataFrame,
    text_map: pd.DataFrame,
    large_tables: bool = False,
) -> dict[str, str]:
    """Return the content of each output file, by name."""
    ids = assignments["id"].tolist()
    tables = {
        "clusters": assignments[["id", "cluster"]],
        "distances": _add_id_column(pd.DataFrame(distances, columns=ids), ids),
        "frequencies": _add_id_column(frequencies, ids),
    }
    omitted = [name for name in tables if not large_tables and _is_large(tables[name])]
    charted = {"dendrogram": dendrogram, "consensus": consensus, "text_map": text_map}
    if not zeta.empty:
        tables["zeta"] = charted["zeta"] = zeta
    charts = {name: CHART_BUILDERS[name](table) for name, table in charted.items()}
    neighbour_rows = neighbours.to_dict("records")
    neighbour_count = len(neighbours) // len(ids)
    page = render_template(
        "exploration.html",
        summary=summary,
        charts=charts,
        replicate_count=choose_replicate_count(len(ids)),
        texts=assignments.iloc[dendrogram["position"][: len(ids)].argsort()].to_dict("index"),
        neighbours=[*map(list, batched(neighbour_rows, neighbour_count, strict=True))],
        labels=dict(zip(ids, assignments["label"], strict=True)),
        contrast=zeta.attrs,
        key_words=[] if zeta.empty else _select_key_words(zeta),
        notes=get_notes(samples) + [OMISSION_NOTE.format(f"{name}.csv") for name in omitted],
        removals=get_removals(samples),
    )
    return {
        "report.html": page,
        **{f"{name}.csv": format_csv(tables[name]) for name in tables if name not in omitted},
        "tree.nwk": format_newick(dendrogram),
        "consensus.nwk": format_newick(consensus),
        **{f"{name}.svg": chart.svg for name, chart in charts.items()},
    }


def _is_large(table: pd.DataFrame) -> bool:
    number_count = int(np.count_nonzero(table.iloc[:, 1:].to_numpy()))
    return _BYTES_PER_NUMBER * number_count + _BYTES_PER_ZERO * table.size > _MAX_TABLE_BYTES


def _add_id_column(table: pd.DataFrame, ids: list[str]) -> pd.DataFrame:
    # A word or a text may itself be called "id".
    return table.set_axis(ids).reset_index(names="id", allow_duplicates=True)


def _select_key_words(zeta: pd.DataFrame) -> list[list[dict]]:
    """Return the words with the highest keyness for each of the two groups."""
    ranked = zeta[~zeta["is_name"]].sort_values("log_likelihood", ascending=False, kind="stable")
    sides = ranked[ranked["log_likelihood"] > 0], ranked[ranked["log_likelihood"] < 0][::-1]
    return [side.head(_KEY_WORD_COUNT).to_dict("records") for side in sides]
