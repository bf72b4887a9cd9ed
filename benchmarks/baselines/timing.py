"""Tag a JSONL file with onoma or a spaCy model, and print the seconds that tagging alone took.

timing.py MODEL pipe|each TEXTS [OUT]
"""

import json
import sys
import time

model, mode, path, *output_paths = sys.argv[1:]
if model == "onoma":
    import onoma

    tagger = onoma.load()
    pipe = tagger.pipe
else:
    import spacy_ner

    tagger = spacy_ner.load_ner(model)

    def pipe(texts):
        """Tag texts in batches."""
        return tagger.pipe(texts, batch_size=32)


with open(path, encoding="utf-8") as lines:
    texts = [json.loads(line)["text"] for line in lines]
tagger("Ready in Oslo.")
start_time = time.perf_counter()
predictions = [
    [e[:3] for e in doc.entities]
    if model == "onoma"
    else [(e.start_char, e.end_char, e.label_) for e in doc.ents]
    for doc in (pipe(texts) if mode == "pipe" else map(tagger, texts))
]
print(time.perf_counter() - start_time)
for name in output_paths:
    with open(name, "w") as stream:
        json.dump(predictions, stream)
