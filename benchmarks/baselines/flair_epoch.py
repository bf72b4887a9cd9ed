"""Print the processor seconds of one epoch of Flair's BiLSTM-CRF.

flair_epoch.py CONLL
"""

import sys
import tempfile
import time
from pathlib import Path

from flair.datasets import ColumnCorpus
from flair.embeddings import OneHotEmbeddings
from flair.models import SequenceTagger
from flair.trainers import ModelTrainer

path = Path(sys.argv[1])
corpus = ColumnCorpus(
    path.parent,
    {0: "text", 3: "ner"},
    train_file=path.name,
    autofind_splits=False,
    sample_missing_splits=False,
)
words = OneHotEmbeddings.from_corpus(corpus, min_freq=2, embedding_length=100)
labels = corpus.make_label_dictionary("ner")
tagger = SequenceTagger(words, labels, "ner", hidden_size=256, reproject_embeddings=False)
with tempfile.TemporaryDirectory() as directory:
    start_time = time.process_time()
    ModelTrainer(tagger, corpus).train(
        directory, max_epochs=1, mini_batch_size=32, save_final_model=False
    )
    print(time.process_time() - start_time)
