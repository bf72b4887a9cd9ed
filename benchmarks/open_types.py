"""The open-type model: accuracy from type names, speed, few-shot training and distillation.

GLiNER is built with the architecture of `urchade/gliner_small-v2.1`, random weights and this
model's tokenizer, so that nothing is downloaded.
"""

import json
import lzma
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import typer

import onoma
from common import DataDirectory, publish_table
from onoma import Doc, Entity
from tagging import extract_cores
from training import CROSSNER_DOMAINS

PAGE = "open-types.md"
TEN_TYPES = [
    *("person", "organization", "location", "date", "product", "event", "award", "book"),
    *("political party", "programming language"),
]
SLURP_TYPES = [
    *("date", "place name", "event name", "person", "time", "business name", "media type"),
    "food type",
]
app = typer.Typer()


def read_compressed_corpus(path: Path, labels: list[str]) -> list[Doc]:
    """Read the entities with `labels` from an xz file of texts and [start, end, label] lists."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [
            Doc(
                row["text"],
                [
                    Entity(start, end, name)
                    for start, end, label in row["entities"]
                    if (name := label.replace("_", " ")) in labels
                ],
            )
            for row in map(json.loads, lines)
        ]


def measure_speed(tag_texts: Callable[[list[str]], object], texts: list[str]) -> float:
    """Return the words per CPU second of one call."""
    start_time = time.process_time()
    tag_texts(texts)
    return sum(len(text.split()) for text in texts) / (time.process_time() - start_time)


def measure_tagger_speed(tagger: onoma.Tagger, docs: list[Doc]) -> float:
    """Return the words per CPU second of `tagger` on one thread."""
    return measure_speed(lambda texts: list(tagger.pipe(texts, 1)), [doc.text for doc in docs])


@app.command("accuracy")
def benchmark_accuracy(test_directory: Path) -> None:
    """Score each JSON Lines file, given the names of all of its labels."""
    scores = {}
    for path in sorted(test_directory.glob("*.jsonl")):
        gold = onoma.read(path)
        types = tuple(sorted({entity.label for doc in gold for entity in doc.entities}))
        predicted = onoma.load(types=types).pipe(gold)
        cores = ([extract_cores(doc, types) for doc in docs] for docs in (gold, predicted))
        scores[path.stem] = 100 * onoma.evaluate(*cores).f1
    scores["Mean"] = fmean(scores.values())
    rows = [list(scores), [f"{f1:.1f}" for f1 in scores.values()]]
    publish_table(PAGE, "accuracy", rows, is_timed=False)


def build_gliner(tokenizer_json: str) -> Callable[[list[str]], object]:
    """Return a function that tags texts with GLiNER small's architecture and random weights."""
    import torch
    from gliner import GLiNER, GLiNERConfig
    from tokenizers import Tokenizer
    from transformers import DebertaV2Config, PreTrainedTokenizerFast

    torch.set_num_threads(1)
    encoder_config = DebertaV2Config(
        hidden_size=768,
        num_hidden_layers=6,
        num_attention_heads=12,
        intermediate_size=3072,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        position_biased_input=False,
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(tokenizer_json), pad_token="[PAD]", unk_token="[UNK]"
    )
    with TemporaryDirectory() as directory:
        tokenizer.save_pretrained(directory)
        encoder_config.save_pretrained(directory)
        config = GLiNERConfig(model_name=directory, hidden_size=512, span_mode="markerV0")
        model = GLiNER.from_config(config, backbone_from_pretrained=False).eval()
    # No random score passes this threshold, so decoding costs GLiNER nothing.
    return lambda texts: model.inference(texts, TEN_TYPES, threshold=0.9999)


@app.command("speed")
def benchmark_speed(data_directory: DataDirectory, sentence_count: int = 64) -> None:
    """Compare the speed on Few-NERD's sentences with ten types, as the best of three runs."""
    docs = read_compressed_corpus(data_directory / "few-nerd/dev.jsonl.xz", [])[:sentence_count]
    tagger = onoma.load(types=TEN_TYPES)
    run_gliner = build_gliner(tagger.to_model().arrays["tokenizer"].tobytes().decode())
    texts = [doc.text for doc in docs]
    runs = [
        (measure_tagger_speed(tagger, docs), measure_speed(run_gliner, texts)) for _ in range(3)
    ]
    speed, peer_speed = map(max, zip(*runs, strict=True))
    rows = [
        ["`open-types`", "GLiNER small", "Ratio"],
        [f"{speed:,.0f}", f"{peer_speed:,.0f}", f"{speed / peer_speed:.1f}x"],
    ]
    publish_table(PAGE, "speed", rows)


@app.command("features")
def benchmark_features(data_directory: DataDirectory, split: str = "test") -> None:
    """Train on each CrossNER training set, with and without the open-type features."""
    rows = [["", *CROSSNER_DOMAINS, "Mean"]]
    for name, open_types in {"`default`": False, "With `--open-types`": True}.items():
        scores = []
        for domain in CROSSNER_DOMAINS:
            directory = data_directory / "crossner" / domain
            tagger = onoma.train(directory / "train.txt", open_types=open_types)
            scores.append(100 * onoma.evaluate(onoma.read(directory / f"{split}.txt"), tagger).f1)
        rows.append([name, *(f"{f1:.1f}" for f1 in (*scores, fmean(scores)))])
    publish_table(PAGE, "features", rows, is_timed=False)


@app.command("distillation")
def benchmark_distillation(data_directory: DataDirectory) -> None:
    """Distill on the unlabeled text of two training sets, and score on their test sets."""
    splits = "train", "test"
    corpora = {
        "NCBI Disease": [
            onoma.read(
                data_directory / f"ncbi-disease/{split}.tsv", label_map={"Disease": "disease"}
            )
            for split in splits
        ],
        "SLURP": [
            read_compressed_corpus(data_directory / f"slurp/{split}.jsonl.xz", SLURP_TYPES)
            for split in splits
        ],
    }
    rows = [["", "Teacher F1", "Student F1", "Speed ratio"]]
    for (name, (train, test)), types in zip(
        corpora.items(), (["disease"], SLURP_TYPES), strict=True
    ):
        teacher = onoma.load(types=types)
        student = onoma.distill(teacher, [Doc(doc.text) for doc in train])
        scores = [f"{100 * onoma.evaluate(test, tagger).f1:.1f}" for tagger in (teacher, student)]
        ratio = measure_tagger_speed(student, test) / measure_tagger_speed(teacher, test)
        rows.append([name, *scores, f"{ratio:.0f}x"])
    publish_table(PAGE, "distillation", rows)


if __name__ == "__main__":
    app()
