"""Training without labelled data: from seed names, class nouns, translations or noisy sources."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from onoma.core.config import create_from_registry
from onoma.core.document import Doc
from onoma.core.errors import ConfigError, InputError, Notice, emit_notice
from onoma.core.files import PathLike
from onoma.core.progress import ProgressCallback, ProgressEvent, ignore_progress
from onoma.core.registry import Registry
from onoma.formats.io import TextSource, iterate_documents, iterate_texts
from onoma.pretrained.catalog import ENGLISH_MODEL
from onoma.pretrained.loader import load_artifact
from onoma.taggers.base import Tagger
from onoma.text.matching.gazetteer_file import read_gazetteer
from onoma.training.data.encoded_corpus import UNKNOWN_LABEL
from onoma.training.recipes.schema import load_recipe
from onoma.training.train import train
from onoma.training.weak_supervision.candidates import CandidateMentions
from onoma.training.weak_supervision.knowitall import extract_class_instances, iterate_corpus_texts
from onoma.training.weak_supervision.label_model import aggregate_votes
from onoma.training.weak_supervision.parallel_text import UNTYPED_LABEL, project_seed_names
from onoma.training.weak_supervision.seed_expansion import SeedExpander
from onoma.training.weak_supervision.seed_lexicon import SeedCandidate, SeedLexicon
from onoma.training.weak_supervision.similarity import NameSimilarity, add_negative_seeds
from onoma.training.weak_supervision.sparse_features import NO_CLASS
from onoma.training.weak_supervision.wordnet import classify_by_topic_signatures
from onoma.vectors.corpus import TextCorpus

EXPANSION_METHODS = Registry[type[SeedExpander]](
    "method",
    {
        "mixed": "onoma.training.weak_supervision.seed_expansion:AdaptiveExpansion",
        "self-training": "onoma.training.weak_supervision.seed_expansion:SelfTraining",
        "prototype": "onoma.training.weak_supervision.seed_expansion:PrototypeExpansion",
        "co-training": "onoma.training.weak_supervision.seed_expansion:CoTraining",
        "mutual": "onoma.training.weak_supervision.seed_expansion:MutualBootstrapping",
        "patterns": "onoma.training.weak_supervision.seed_expansion:PatternExpansion",
        "lists": "onoma.training.weak_supervision.seed_expansion:ListBuilding",
    },
)
_MAX_SAMPLE_CHARACTERS = 5_000_000
_DISCOVERED_SEEDS_PER_LABEL = 15
_TRAINING_ROUNDS = 3
"""With more, the tagger overfits to the lexicon's errors."""
_FULL_NAME_FEATURES = ["case[-1]@longest case[1]@longest case[-1] case[1]", "lower[-1]@longest"]
"""Feature templates that identify a surname by the full name elsewhere in its document."""
_NEGATIVE_LABELS = ("O", "OTHER")
_USER_SEED_EVIDENCE = "seed"


class LexiconEntry(NamedTuple):
    """A name that bootstrapping labelled.

    Attributes:
        name: The name, as the text spells it.
        label: Its entity type.
        uses: Its number of mentions in the text.
        evidence: The reason for its label.
    """

    name: str
    label: str
    uses: int
    evidence: str


class BootstrapResult(NamedTuple):
    """The output of bootstrapping.

    Attributes:
        tagger: The tagger that was trained on the names' mentions.
        names: The labelled names, by label and then by decreasing frequency.
    """

    tagger: Tagger
    names: list[LexiconEntry]


def bootstrap(
    text: TextSource,
    seeds: PathLike | Mapping[str, str] | None = None,
    *,
    classes: Mapping[str, str] | None = None,
    wordnet_folder: PathLike | None = None,
    method: str = "mixed",
    settings: Mapping[str, Any] | None = None,
    pretrained: bool = True,
    seed: int = 0,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> BootstrapResult:
    """Expand seed names on unlabelled text, and train a tagger on their mentions.

    Args:
        text: Paths or documents of unlabelled text.
        seeds: A file of names and labels, or each name's label. The label O marks non-entities.
        classes: English nouns and their labels, such as `{"city": "LOC"}`, to find seeds from.
        wordnet_folder: A WordNet database. With it, topic signatures find the seeds of `classes`,
            instead of KnowItAll's patterns.
        method: The seed expansion algorithm.
        settings: The settings of `method`.
        pretrained: Use the bundled model's English word vectors and hidden states.
        seed: The random seed.
        encoding: The encoding of the files.
        progress: Receives progress events.

    Returns:
        The tagger, and the names that it was trained on.

    Raises:
        ConfigError: There are no seeds or classes, or `method` or `settings` is invalid.
        InputError: The text lacks the seeds of a label, or has too few mentions.
    """
    expander = create_from_registry(EXPANSION_METHODS, method, settings or {})
    seed_names = _read_seeds(seeds, encoding)
    all_labels = [*(seed_name.label for seed_name in seed_names), *(classes or {}).values()]
    labels = [label for label in dict.fromkeys(all_labels) if label.upper() not in _NEGATIVE_LABELS]
    if not labels:
        raise ConfigError("There is nothing to start from. Give `seeds` or `classes`.")
    if wordnet_folder and not classes:
        raise ConfigError("`wordnet_folder` finds the seeds of class nouns. Give `classes` too.")
    progress(ProgressEvent("reading"))
    corpus = TextCorpus(iterate_texts(text, encoding))
    texts = _sample_texts(corpus)
    if classes:
        progress(ProgressEvent("finding seeds"))
        if wordnet_folder:
            ranked = classify_by_topic_signatures(
                CandidateMentions(texts, []), classes, wordnet_folder
            )
        else:
            ranked = extract_class_instances(corpus, classes)
        for label in labels:
            instances = [instance for instance in ranked if instance.label == label]
            seed_names += instances[:_DISCOVERED_SEEDS_PER_LABEL]
    candidates = CandidateMentions(texts, [seed_name.name for seed_name in seed_names])
    lexicon = _create_lexicon(candidates, seed_names, labels)
    progress(ProgressEvent("expanding seeds"))
    base_model = load_artifact(ENGLISH_MODEL) if pretrained else None
    similarity = NameSimilarity(candidates, base_model, seed)
    add_negative_seeds(candidates, lexicon, similarity)
    expander.expand_lexicon(candidates, lexicon, similarity)
    labels_by_class = {**dict(enumerate(labels)), NO_CLASS: UNKNOWN_LABEL}
    name_labels = [labels_by_class.get(class_id) for class_id in lexicon.class_ids.tolist()]
    tagger = _train_on_weak_labels(
        candidates.build_documents(name_labels), pretrained, seed, progress
    )
    return BootstrapResult(tagger, _list_entries(candidates, lexicon, labels))


def bootstrap_parallel(
    text: TextSource,
    translation: TextSource,
    *,
    seed: int = 0,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> BootstrapResult:
    """Train a tagger of untyped names from documents and their translations.

    Args:
        text: Paths or documents in the language to tag.
        translation: The same documents in the same order, in another language of the same script.
        seed: The random seed.
        encoding: The encoding of the files.
        progress: Receives progress events.

    Returns:
        The tagger, whose only label is NAME, and the names that it was trained on.

    Raises:
        InputError: The two sides differ in their number of documents, or share no names.
    """
    texts = list(iterate_texts(text, encoding))
    translations = list(iterate_texts(translation, encoding))
    if len(texts) != len(translations) or not any(map(str.strip, texts)):
        raise InputError(
            f"There are {len(texts):,} texts and {len(translations):,} translations. "
            "Give one translation for each text."
        )
    docs = project_seed_names(texts, translations)
    mention_counts = Counter(
        entity.text for doc in docs for entity in doc.entities if entity.label != UNKNOWN_LABEL
    )
    if len(mention_counts) < 2:
        raise InputError(
            "The translations share no names with the texts. Both must use the same script."
        )
    entries = [
        LexiconEntry(name, UNTYPED_LABEL, count, "also in the translation")
        for name, count in mention_counts.most_common()
    ]
    tagger = _train_on_weak_labels(docs, pretrained=False, seed=seed, progress=progress)
    return BootstrapResult(tagger, entries)


def label(text: TextSource, sources: Sequence[Tagger], *, encoding: str = "utf-8") -> list[Doc]:
    """Create training data from the votes of several taggers.

    A label model estimates each tagger's reliability from their agreement on this text. A tagger
    abstains wherever it predicts no entity.

    Args:
        text: Paths or documents of unlabelled text.
        sources: At least two taggers.
        encoding: The encoding of the files.

    Returns:
        The documents, with the most probable entities.

    Raises:
        ConfigError: There are fewer than two sources.
    """
    if len(sources) < 2:
        raise ConfigError(
            "A label model needs at least two sources. Name more lists, rules or models."
        )
    docs = list(iterate_documents(text, encoding))
    predictions = [[doc.entities for doc in source.pipe(docs)] for source in sources]
    labels = list(dict.fromkeys(label for source in sources for label in source.labels))
    entities = aggregate_votes([doc.text for doc in docs], predictions, labels)
    return list(map(Doc.with_entities, docs, entities, strict=True))


def _read_seeds(seeds: PathLike | Mapping[str, str] | None, encoding: str) -> list[SeedCandidate]:
    if isinstance(seeds, str | os.PathLike):
        pairs = list(zip(*read_gazetteer(seeds, encoding), strict=True))
    else:
        pairs = list(dict(seeds or {}).items())
    return [SeedCandidate(name, label, _USER_SEED_EVIDENCE) for name, label in pairs]


def _sample_texts(corpus: TextCorpus) -> list[str]:
    """Return every text or, of a large corpus, an evenly spaced sample."""
    stride = sum(map(len, iterate_corpus_texts(corpus))) // _MAX_SAMPLE_CHARACTERS + 1
    if stride > 1:
        emit_notice(f"The text is large, so seed expansion uses a sample of 1 in {stride} parts.")
    texts = list(islice(iterate_corpus_texts(corpus), 0, None, stride))
    if not texts:
        raise InputError("The text has no word. Name other files.")
    return texts


def _create_lexicon(
    candidates: CandidateMentions, seeds: Sequence[SeedCandidate], labels: list[str]
) -> SeedLexicon:
    lexicon = SeedLexicon(candidates.name_count, len(labels))
    missing_names = []
    for name, label, evidence in seeds:
        name_id = candidates.find_name_id(name)
        if name_id is not None:
            class_id = labels.index(label) if label in labels else lexicon.negative_class
            lexicon.add_name(name_id, class_id, evidence)
        elif evidence == _USER_SEED_EVIDENCE:
            missing_names.append(name)
    for class_id, label in enumerate(labels):
        if class_id not in lexicon.class_ids:
            raise InputError(
                f"The text has no known name of type {label}. Give `seeds` that occur in it."
            )
    if missing_names:
        emit_notice(
            f"{len(missing_names)} seeds never occur as a whole mention in the text, "
            f"such as {missing_names[0]!r}."
        )
    return lexicon


def _list_entries(
    candidates: CandidateMentions, lexicon: SeedLexicon, labels: list[str]
) -> list[LexiconEntry]:
    entries = [
        LexiconEntry(
            candidates.get_name_text(name_id),
            labels[lexicon.class_ids[name_id]],
            int(candidates.mention_counts[name_id]),
            evidence,
        )
        for name_id, evidence in lexicon.evidence.items()
        if lexicon.class_ids[name_id] != lexicon.negative_class
    ]
    return sorted(entries, key=lambda entry: (entry.label, -entry.uses, entry.name))


def _train_on_weak_labels(
    docs: list[Doc], pretrained: bool, seed: int, progress: ProgressCallback
) -> Tagger:
    if sum(entity.label != UNKNOWN_LABEL for doc in docs for entity in doc.entities) < 2:
        raise InputError("The text has just one mention of the names. Give more text.")
    recipe = "default" if pretrained else "crf"
    # Notices about data quality would refer to labels that the user did not create.
    with warnings.catch_warnings(action="ignore", category=Notice):
        features = load_recipe(recipe).inputs.features + _FULL_NAME_FEATURES
        settings = {"rounds": _TRAINING_ROUNDS, "features": features}
        tagger = train(docs, recipe, settings=settings, seed=seed, progress=progress)
    tagger.dev_scores = None  # they would measure agreement with the weak labels, not accuracy
    return tagger
