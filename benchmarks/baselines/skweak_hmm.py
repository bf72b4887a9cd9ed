"""Run skweak's majority vote and HMM on given votes.

skweak_hmm.py VOTES
"""

import json
import sys
import time
from pathlib import Path

import skweak
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

LABELS, vocab, docs = ["PER", "ORG", "LOC"], Vocab(), []
for text, token_spans, sources in json.loads(Path(sys.argv[1]).read_text()):
    has_space = [
        b < c for (_, b), (c, _) in zip(token_spans, [*token_spans[1:], (0, 0)], strict=True)
    ]
    docs.append(doc := Doc(vocab, [text[a:b] for a, b in token_spans], has_space))
    doc.user_data["edges"] = token_spans
    index_by_start, index_by_end = (
        {edge[side]: i for i, edge in enumerate(token_spans)} for side in (0, 1)
    )
    for number, spans in enumerate(sources):
        doc.spans[f"source{number}"] = [
            Span(doc, index_by_start[a], index_by_end[b] + 1, x) for a, b, x in spans
        ]

results = {}
for name, model in (
    ("skweak's majority vote", skweak.voting.SequentialMajorityVoter("result", LABELS)),
    ("skweak's HMM", skweak.generative.HMM("result", LABELS)),
):
    for doc in docs:
        doc.spans.pop("result", None)
    start_time = time.perf_counter()
    labeled_docs = (
        model.fit_and_aggregate(docs) if hasattr(model, "fit") else list(model.pipe(docs))
    )
    seconds, predictions = time.perf_counter() - start_time, []
    for doc in labeled_docs:
        token_spans = doc.user_data["edges"]
        predictions.append(
            [
                (token_spans[x.start][0], token_spans[x.end - 1][1], x.label_)
                for x in doc.spans["result"]
            ]
        )
    results[name] = predictions, seconds
print("\n" + json.dumps(results))
