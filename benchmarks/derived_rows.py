"""The rows of the table of results that other benchmarks measure, read from their own tables."""

from collections.abc import Iterator

from common import read_published_table

VECTOR_METHODS = (
    "cbow", "skipgram", "glove", "fasttext", "brown", "exchange", "lsa", "lda", "nplm", "ranking",
    "autoencoder", "denoising", "stacked", "dbn", "mimick",
)  # fmt: skip
SEED_METHOD_AUTHORS = {
    "co-training": "Collins and Singer",
    "mutual": "Riloff and Jones",
    "patterns": "Brin",
    "lists": "Nadeau",
}
INDIAN_CORPORA = {
    "Hindi": "ilner-hi",
    "Urdu": "ilner-ur",
    "Odia": "ilner-or",
    "Marathi": "mahaner-mr",
    "Tamil": "multiner-en-ta-si",
}
EN = "conll2003-en"


def iterate_derived_rows() -> Iterator[tuple[str, ...]]:
    """Yield each row's system, corpus, resources, score and published score."""
    yield "[`rules`](lists.md#rules)", "", "your patterns", "None of its own; see the next row", ""
    rule_f1 = read_published_table("lists.md", "numbers")["`muc-numbers`"][0]
    yield "[`muc-numbers`](lists.md#rules)", "ieer", "", rule_f1, ""
    vector_scores, resources = read_published_table("vectors.md", "helps"), "1,000 sentences, text"
    for name in VECTOR_METHODS:
        yield (
            f"[`crf` with `{name}`](vectors.md#what-helps)",
            EN,
            resources,
            vector_scores[f"`{name}`"][0],
            "",
        )
    _, similar, _, analogies = read_published_table("vectors.md", "glove")["`skipgram`"]
    yield "[Neighbours](vectors.md)", "WordSim-353", "text", f"Correlation {similar}", ""
    yield "[Analogies](vectors.md)", "word analogies", "text", f"Accuracy {analogies}", ""
    seeds = read_published_table("no-labels.md", "seeds")
    for name, authors in SEED_METHOD_AUTHORS.items():
        yield f"[Seeds, as in {authors}](no-labels.md)", EN, "seeds", seeds[f"`{name}`"][0], ""
    classes = read_published_table("no-labels.md", "classes")
    for name, corpus in ("KnowItAll", "GeoNames"), ("WordNet", EN):
        noun, _, precision = classes[name]
        yield f"[{name}](no-labels.md)", corpus, f'the noun "{noun}"', f"Precision {precision}", ""
    f1 = read_published_table("no-labels.md", "translations")[EN][-1]
    yield "[Parallel text](no-labels.md)", EN, "translations", f1, "Over 85, on other data"
    languages = read_published_table("languages.md", "languages")
    for name, corpus in INDIAN_CORPORA.items():
        yield f"[`default` in {name}](languages.md)", corpus, "", languages[name][1], ""
    yield "[Type hierarchies](scoring.md)", "", "", "Not measured, for lack of a corpus", ""
