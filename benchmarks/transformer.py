"""A Hugging Face model through onoma, the cascade, and an epoch beside Flair's."""

import sys
import time
import warnings
from pathlib import Path
from typing import Annotated

import matplotlib.pyplot as plt
import torch
import transformers
import typer

import onoma
from common import (
    BASELINES_DIRECTORY,
    ROOT,
    DataDirectory,
    measure_process,
    publish_table,
    split_into_sentences,
)
from onoma import Doc, Entity

MODEL_NAME = "dslim/bert-base-NER"
CASCADE_THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def measure_tagger(tag, docs: list[Doc]) -> tuple[float, float]:
    """Return the F1, and the words per second of processor time."""
    start_time = time.process_time()
    tagged = list(tag(docs))
    speed = sum(len(doc.text.split()) for doc in docs) / (time.process_time() - start_time)
    return 100 * onoma.evaluate(docs, tagged).f1, speed


def measure_pipeline(test: list[Doc]) -> tuple[int, float, float]:
    """Return the pipeline's best batch size on a sample, and its F1 and speed with that size."""
    ner = transformers.pipeline("ner", MODEL_NAME, aggregation_strategy="first")

    def tag(docs: list[Doc], batch_size: int) -> list[Doc]:
        predictions = ner([doc.text for doc in docs], batch_size=batch_size)
        spans = (
            [
                Entity(entity["start"], entity["end"], entity["entity_group"])
                for entity in prediction
            ]
            for prediction in predictions
        )
        return [*map(Doc.with_entities, docs, spans, strict=True)]

    sentences, sample = split_into_sentences(test), split_into_sentences(test[::20])
    batch_size = max(
        (1, 4, 8, 16, 32), key=lambda n: measure_tagger(lambda docs: tag(docs, n), sample)[1]
    )
    return batch_size, *measure_tagger(lambda docs: tag(docs, batch_size), sentences)


def benchmark_tagging(data_directory: Path, python: str) -> None:
    """Compare the transformers pipeline, onoma and the cascade on CoNLL-2003."""
    train, dev, test = (
        onoma.read(data_directory / f"conll2003-en/{x}.txt") for x in ("train", "dev", "test")
    )
    slow, (batch_size, *peer_result) = onoma.load(MODEL_NAME), measure_pipeline(test)
    fast = onoma.train(train, "crf", dev=dev)
    taggers = {"The same through onoma": slow, "`crf` alone": fast}
    taggers |= {
        f"The cascade, `--sure {x}`": onoma.cascade(fast, slow, x) for x in CASCADE_THRESHOLDS
    }
    results = {f"The transformers pipeline, in batches of {batch_size}": peer_result}
    results |= {
        name: measure_tagger(lambda docs, t=t: t.pipe(docs, 1), test) for name, t in taggers.items()
    }
    rows = [
        [name, f"{f1:.2f}", f"{speed:,.0f}", f"{speed / peer_result[1]:.1f}x"]
        for name, (f1, speed) in results.items()
    ]
    publish_table("transformers.md", "tagging", [["CoNLL-2003", "F1", "Words/s", "Speed"], *rows])

    peer, transformer_result, crf_result, *cascade_results = results.values()
    axes = plt.figure(figsize=(6.4, 3.4), layout="constrained").subplots()
    axes.plot(*[*zip(crf_result, *cascade_results, transformer_result, strict=True)][::-1], "o-")
    axes.plot(*peer[::-1], "s", color="grey")
    names = "pipeline", "onoma", "crf", *CASCADE_THRESHOLDS
    for name, (f1, speed) in zip(names, results.values(), strict=True):
        axes.annotate(name, (speed, f1), (3, 5), textcoords="offset points", fontsize=8)
    axes.set(xscale="log", xlabel="Words a second on one core", ylabel="F1")
    axes.margins(0.1)
    with plt.rc_context({"svg.fonttype": "none"}):
        plt.savefig(ROOT / "docs/cascade.svg", metadata={"Date": None})


def benchmark_epoch(data_directory: Path, python: str) -> None:
    """Time one epoch beside Flair: 100 inputs, 256 states each way, a CRF, 32 sentences a step."""
    path, timestamps = data_directory / "conll2003-en/train.txt", []
    sizes = {"features": ["lower"], "pretrained": [], "size": 100, "hidden": 256, "direct": False}
    settings, docs = sizes | {"rounds": 1, "batch": 500}, onoma.read(path)
    record_time = lambda _: timestamps.append(time.process_time())  # noqa: E731
    onoma.train(docs, "bilstm-crf", dev=docs[:1], settings=settings, progress=record_time)
    onoma_seconds, peer_result = (
        timestamps[-1] - timestamps[0],
        float(
            measure_process(python, BASELINES_DIRECTORY / "flair_epoch.py", path).output.split()[-1]
        ),
    )
    rows = [
        ["One epoch", "Seconds"],
        ["`bilstm-crf`", f"{onoma_seconds:.0f}"],
        ["Flair", f"{peer_result:.0f}"],
    ]
    publish_table("networks.md", "epoch", rows)


def main(
    data_directory: DataDirectory,
    only: Annotated[
        str, typer.Option(help="The sections to run, separated by commas.")
    ] = "tagging,epoch",
    python: Annotated[str, typer.Option(help="A Python with Flair.")] = sys.executable,
) -> None:
    """Run the selected sections."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for name in only.split(","):
        {"tagging": benchmark_tagging, "epoch": benchmark_epoch}[name](data_directory, python)


if __name__ == "__main__":
    typer.run(main)
