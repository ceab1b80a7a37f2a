"""The dendrogram and the consensus tree as tables, and their Newick format.

A tree has one row per node: first the texts in corpus order, then each inner node after its
children. `parent` is a row index, or -1 for the root, and `position` is the rank of a text in the
drawing. A clade is the set of texts below a node, as an integer with one bit per text.
"""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy


def list_clades(linkage: np.ndarray) -> list[int]:
    """Return the clade of each merge in `linkage`."""
    clades = [1 << index for index in range(len(linkage) + 1)]
    for left, right in linkage[:, :2].astype(int).tolist():
        clades.append(clades[left] | clades[right])
    return clades[len(linkage) + 1 :]


def build_dendrogram(
    assignments: pd.DataFrame, linkage: np.ndarray, support: dict[int, float]
) -> pd.DataFrame:
    """Return `linkage` as a tree, with the bootstrap `support` of each inner node."""
    parents = np.full(2 * len(assignments) - 1, -1)
    parents[linkage[:, :2].astype(int)] = len(assignments) + np.arange(len(linkage))[:, None]
    supports = [support.get(clade, 0.0) for clade in list_clades(linkage)]
    order = np.argsort(hierarchy.leaves_list(linkage))
    return _build_tree(assignments.assign(position=order), parents, linkage[:, 2], supports)


def build_consensus_tree(dendrogram: pd.DataFrame, support: dict[int, float]) -> pd.DataFrame:
    """Return the tree of the clades that are in more than half of the bootstrap trees.

    The height of a node is the number of levels below it.
    """
    leaves = dendrogram[dendrogram["cluster"] > 0]
    text_count = len(leaves)
    clades = sorted((clade for clade in support if support[clade] > 0.5), key=int.bit_count)
    parents, heights = np.full(text_count + len(clades), -1), np.zeros(text_count + len(clades))
    # Subtrees keep the order of their first text in the dendrogram.
    leaf_orders = {row: [row] for row in range(text_count)}
    roots, positions = np.arange(text_count), leaves["position"].to_numpy()
    for node, clade in enumerate(clades, text_count):
        clade_bytes = np.frombuffer(clade.to_bytes(text_count // 8 + 1, "little"), np.uint8)
        rows = np.flatnonzero(np.unpackbits(clade_bytes, bitorder="little"))
        children = pd.unique(roots[rows[np.argsort(positions[rows])]]).tolist()
        parents[children], roots[rows], heights[node] = node, node, heights[children].max() + 1
        leaf_orders[node] = [row for child in children for row in leaf_orders.pop(child)]
    leaves = leaves.assign(position=np.argsort(leaf_orders.popitem()[1]))
    return _build_tree(leaves, parents, heights[text_count:], [support[each] for each in clades])


def _build_tree(
    leaves: pd.DataFrame, parents: np.ndarray, heights: np.ndarray, supports: list[float]
) -> pd.DataFrame:
    """Append the inner nodes, whose `cluster` is 0 and whose `position` is between children."""
    inner = pd.DataFrame({"id": "", "label": "", "cluster": 0, "support": supports})
    nodes = [leaves.assign(height=0.0, support=1.0), inner.assign(height=heights)]
    tree = pd.concat(nodes, ignore_index=True).assign(parent=parents)
    positions = tree["position"].to_numpy(float, copy=True)
    for node, children in list_children(tree).items():
        positions[node] = (positions[children].min() + positions[children].max()) / 2
    return tree.assign(position=positions)


def list_children(tree: pd.DataFrame) -> dict[int, list[int]]:
    """Return the children of each inner node of `tree`, with the root last."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(tree["parent"].tolist()[:-1]):
        children.setdefault(parent, []).append(node)
    return dict(sorted(children.items()))


def format_newick(tree: pd.DataFrame) -> str:
    """Return `tree` in Newick format, with the percent support as the label of inner nodes."""
    heights, positions, supports = (tree[key].tolist() for key in ("height", "position", "support"))
    # An unquoted underscore would be read as a space.
    names = (" ".join(name.splitlines()).replace("'", "''") for name in tree["id"].tolist())
    subtrees = {node: f"'{name}'" for node, name in enumerate(names)}
    for node, children in list_children(tree).items():
        branches = ",".join(
            f"{subtrees.pop(child)}:{heights[node] - heights[child]:.6f}"
            for child in sorted(children, key=positions.__getitem__)
        )
        label = f"{100 * supports[node]:.0f}" if node < len(tree) - 1 else ""
        subtrees[node] = f"({branches}){label}"
    return subtrees[len(tree) - 1] + ";\n"
