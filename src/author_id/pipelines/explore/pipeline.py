from author_id.exploration import clustering, contrast, distances, projection, texts, trees
from author_id.graph.step import Step, add_namespace
from author_id.report.exploration_files import render_files, summarise_clusters


def build_steps() -> list[Step]:
    """Return the steps from `raw_corpus` to `explore.files`, with `explore.` before each name."""
    feature_options = ["params:distance", "params:features", "params:culling"]
    steps = [
        Step(texts.clean_texts, ["raw_corpus", "params:max_texts"], "texts"),
        Step(texts.split_samples, ["texts", "params:sample_length"], ["samples", "tokens"]),
        Step(distances.compute_frequencies, ["samples", "tokens", *feature_options], "frequencies"),
        Step(distances.compute_vectors, ["samples", "frequencies", *feature_options], "vectors"),
        Step(distances.compute_distances, ["vectors", "params:distance"], "distances"),
        Step(distances.find_neighbours, ["samples", "distances"], "neighbours"),
        Step(clustering.compute_linkage, ["distances"], "linkage"),
        Step(
            clustering.assign_clusters,
            ["samples", "distances", "linkage", "params:clusters"],
            "assignments",
        ),
        Step(clustering.bootstrap_clades, ["vectors", "params:distance"], "support"),
        Step(trees.build_dendrogram, ["assignments", "linkage", "support"], "dendrogram"),
        Step(trees.build_consensus_tree, ["dendrogram", "support"], "consensus"),
        Step(projection.project_distances, ["assignments", "distances"], "text_map"),
        Step(
            contrast.contrast_groups,
            ["assignments", "samples", "tokens", "params:contrast", "params:segment_length"],
            "zeta",
        ),
        Step(
            summarise_clusters,
            ["assignments", "neighbours", "vectors", "params:distance"],
            "summary",
        ),
        Step(
            render_files,
            [
                *("zeta", "summary", "samples", "assignments", "frequencies", "distances"),
                *("neighbours", "dendrogram", "consensus", "text_map", "params:large_tables"),
            ],
            "files",
        ),
    ]
    return add_namespace(steps, "explore", shared=["raw_corpus"])
