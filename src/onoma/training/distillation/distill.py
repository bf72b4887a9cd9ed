"""The `distill` function: training of a fast student on a teacher's predictions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, chain
from random import Random
from typing import TYPE_CHECKING

from onoma.core.batching import batch_documents
from onoma.core.document import Doc, Entity
from onoma.core.errors import InputError, require_extra
from onoma.core.files import PathLike
from onoma.core.progress import ProgressCallback, ProgressEvent, ignore_progress
from onoma.formats.io import TextSource, iterate_documents
from onoma.pretrained.base_model import select_base_model
from onoma.pretrained.loader import load, load_artifact
from onoma.taggers.base import Tagger
from onoma.training.calibration import calibrate_and_load
from onoma.training.data.preprocessing import (
    MIN_ENTITY_COUNT,
    chunk_documents,
    collect_labels,
    split_train_dev,
)
from onoma.training.learners.base import TrainingResult
from onoma.training.run_cache import RunCache

if TYPE_CHECKING:
    from onoma.modeling.features.quantized_vectors import QuantizedVectors
    from onoma.training.neural.convnet.learner import PassageSampler
    from onoma.vectors.base import Vectors

EPOCH_COUNT = 12
MIN_STEP_COUNT = 300
MAX_STEP_COUNT = 16_000
GOLD_FRACTION = 0.12
"""The fraction of the sampled passages that comes from the gold-labeled data."""
FINAL_GOLD_FRACTION = 0.35
"""Replaces `GOLD_FRACTION` in the last `FINAL_PHASE_FRACTION` of the steps."""
FINAL_PHASE_FRACTION = 0.15
_BATCHES_PER_SHARD = 32
"""Enough to keep many cores busy."""


def _predict_spans(teacher: Tagger, docs: Sequence[Doc]) -> list[list[tuple[int, int, str]]]:
    return [[entity.key for entity in doc.entities] for doc in teacher.pipe(docs)]


def pseudo_label(
    teacher: Tagger, docs: Iterable[Doc], cache: RunCache | None, progress: ProgressCallback
) -> Iterator[Doc]:
    """Yield the documents with the teacher's entities, which `cache` stores shard by shard."""
    fingerprint = teacher.fingerprint()
    character_count = 0
    for batches in batched(batch_documents(docs), _BATCHES_PER_SHARD, strict=False):
        shard = list(chain.from_iterable(batches))
        texts = [doc.text for doc in shard]
        predict = partial(_predict_spans, teacher, shard)
        predictions = cache.get_or_compute((fingerprint, texts), predict) if cache else predict()
        for doc, spans in zip(shard, predictions, strict=True):
            yield doc.with_entities([Entity(*span) for span in spans])
        character_count += sum(map(len, texts))
        progress(ProgressEvent("labelling", metrics={"characters": character_count}))


def _load_quantized_vectors(source: Vectors | PathLike, encoding: str) -> QuantizedVectors:
    from onoma.vectors.base import Clusters
    from onoma.vectors.product_quantization import product_quantize
    from onoma.vectors.registry import load_representation

    vectors = load_representation(source, encoding)
    if isinstance(vectors, Clusters):
        raise InputError(f"{source}: it has clusters. Provide a file of vectors as `vectors`.")
    return product_quantize(vectors)


def _validate_gold_labels(gold_docs: Sequence[Doc], teacher: Tagger) -> None:
    for label in collect_labels(gold_docs):
        if label not in teacher.labels:
            raise InputError(
                f"The labelled data has {label}, and the teacher has only "
                f"{', '.join(teacher.labels)}. Rename or drop that label with `label_map`."
            )


def _mix_samplers(sample_predicted: PassageSampler, sample_gold: PassageSampler) -> PassageSampler:
    def sample_passage(rng: Random, completed_fraction: float) -> Doc:
        is_final_phase = completed_fraction > 1 - FINAL_PHASE_FRACTION
        gold_fraction = FINAL_GOLD_FRACTION if is_final_phase else GOLD_FRACTION
        sample = sample_gold if rng.random() < gold_fraction else sample_predicted
        return sample(rng, completed_fraction)

    return sample_passage


def distill(
    teacher: Tagger | PathLike,
    text: TextSource,
    *,
    labelled: TextSource = (),
    vectors: Vectors | PathLike | None = None,
    steps: int | None = None,
    work: PathLike | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
    progress: ProgressCallback = ignore_progress,
) -> Tagger:
    """Train a convolutional model to imitate a teacher on raw text.

    Args:
        teacher: A tagger, or anything that `onoma.load` accepts.
        text: Files, directories or documents of raw text.
        labelled: Files or documents with gold labels, to train on as well.
        vectors: Word vectors. By default the English or the multilingual model is fine-tuned; if
            neither covers the text, vectors are trained on it.
        steps: The number of batches. The default covers the text twelve times.
        work: A directory for the teacher's labels and for checkpoints, from which an interrupted
            run resumes.
        seed: The seed of all random choices.
        encoding: The encoding of the files.
        progress: Receives progress events.

    Returns:
        The student. Its `dev_scores` are its agreement with the teacher on held-out text.

    Raises:
        InputError: The teacher finds too few entities, or lacks a label of `labelled`.
        MissingExtraError: The extra `neural` is not installed.
    """
    with require_extra("neural", "Distilling"):
        from onoma.training.neural.convnet import learner as convnet

    raw_docs = iterate_documents(text, encoding)
    gold_docs = convnet.split_passages(list(iterate_documents(labelled, encoding)))
    word_vectors = None if vectors is None else _load_quantized_vectors(vectors, encoding)
    teacher = teacher if isinstance(teacher, Tagger) else load(teacher)
    _validate_gold_labels(gold_docs, teacher)
    cache = None if work is None else RunCache(work)

    docs = convnet.split_passages(list(pseudo_label(teacher, raw_docs, cache, progress)))
    entity_count = sum(len(doc.entities) for doc in docs)
    if entity_count < MIN_ENTITY_COUNT:
        raise InputError(
            f"The teacher finds {entity_count} entities, and at least {MIN_ENTITY_COUNT} are "
            "needed. Provide more text."
        )
    docs, dev_docs = split_train_dev(chunk_documents(docs), seed)
    default_steps = convnet.compute_step_count(docs, EPOCH_COUNT)
    step_count = steps or min(max(default_steps, MIN_STEP_COUNT), MAX_STEP_COUNT)
    sample_predicted = convnet.make_augmenting_sampler(docs)
    sample_gold = convnet.make_augmenting_sampler(gold_docs) if gold_docs else sample_predicted

    base_model = load_artifact(select_base_model(docs))
    if word_vectors is None:
        word_vectors = convnet.train_vectors_if_needed(docs, base_model, seed, progress)
    checkpoint = None
    if cache:
        annotations = [
            (doc.text, [entity.key for entity in doc.entities]) for doc in (*docs, *gold_docs)
        ]
        vector_codes = None if word_vectors is None else word_vectors.codes.tobytes()
        checkpoint = cache.get_checkpoint_path(
            (annotations, teacher.labels, step_count, seed, vector_codes)
        )
    artifact = convnet.train_convnet(
        _mix_samplers(sample_predicted, sample_gold),
        teacher.labels,
        base_model,
        word_vectors,
        batch_size=convnet.compute_batch_size(docs),
        step_count=step_count,
        seed=seed,
        progress=progress,
        checkpoint=checkpoint,
    )
    if teacher.broader:
        artifact.settings["broader"] = dict(teacher.broader)
    return calibrate_and_load(TrainingResult(artifact), dev_docs)
