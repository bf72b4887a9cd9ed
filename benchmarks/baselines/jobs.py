"""Run a job of `features.py` with its peer, and print the seconds after imports and loading.

jobs.py JOB SPACY_MODEL, in the directory of the job's files
"""

import csv
import json
import sys
import time
from collections import Counter
from pathlib import Path


def _read_texts():
    return [json.loads(line)["text"] for line in Path("text.jsonl").read_bytes().splitlines()]


def _load_small_model():
    import spacy_ner

    return spacy_ner.load_ner(sys.argv[2])


def _build_ruler(patterns):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def _prepare_tagging(nlp):
    def run_job():
        with open("peer.jsonl", "w") as stream:
            for doc in nlp.pipe(_read_texts(), batch_size=32):
                spans = [(e.start_char, e.end_char, e.label_) for e in doc.ents]
                print(json.dumps({"text": doc.text, "entities": spans}), file=stream)

    return run_job


def _prepare_tag():
    return _prepare_tagging(_load_small_model())


def _prepare_lists():
    with open("names.tsv", encoding="utf-8") as lines:
        rows = csv.reader(lines, delimiter="\t")
        return _prepare_tagging(
            _build_ruler([{"pattern": name, "label": label} for name, label in rows])
        )


def _prepare_rules():
    return _prepare_tagging(
        _build_ruler([*map(json.loads, Path("rules.jsonl").read_bytes().splitlines())])
    )


def _prepare_page():
    from spacy import displacy

    nlp = _load_small_model()
    return lambda: Path("peer.html").write_text(displacy.render([*nlp.pipe(_read_texts())], "ent"))


def _prepare_summary():
    nlp = _load_small_model()
    return lambda: Counter((e.text, e.label_) for doc in nlp.pipe(_read_texts()) for e in doc.ents)


def _prepare_redact():
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine

    engine = SpacyNlpEngine([{"lang_code": "en", "model_name": sys.argv[2]}])
    engine.nlp = {"en": _load_small_model()}
    analyzer = AnalyzerEngine(nlp_engine=engine)
    analyzer.registry.remove_recognizer("EmailRecognizer")  # it would fetch a list of domains
    return lambda: BatchAnalyzerEngine(analyzer).analyze_iterator(
        _read_texts(), "en", batch_size=32
    )


def _prepare_convert():
    from spacy.tokens import DocBin
    from spacy.training.converters import conll_ner_to_docs

    def run_job():
        rows = Path("gold.conll").read_text().replace("-DOCSTART-\tO", "-DOCSTART- -X- O O")
        docs = conll_ner_to_docs(rows, n_sents=0, no_print=True)
        DocBin(docs=docs).to_disk("peer.spacy")

    return run_job


def _prepare_score():
    from crfsuite import read_sentences
    from seqeval.metrics import classification_report

    def read_tags(name):
        return [[*sentence_tags] for _, sentence_tags in read_sentences(name)]

    return lambda: classification_report(read_tags("gold.conll"), read_tags("predicted.conll"))


def _prepare_train():
    import crfsuite

    return lambda: crfsuite.train_model("gold.conll", "peer.crf")


run_job = globals()[f"_prepare_{sys.argv[1]}"]()
start_time = time.perf_counter()
run_job()
print(time.perf_counter() - start_time)
