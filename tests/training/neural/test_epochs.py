from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onoma
from onoma.core.ragged import bucket_by_length
from onoma.modeling.nn import loop
from onoma.training import calibration
from onoma.training.learners.base import TrainingTask


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(1, 100))
def test_epoch_batches_cover_each_sequence_once_within_batch_size(lengths, batch_size):
    lengths = np.array(lengths)

    batches = bucket_by_length(lengths, batch_size, np.random.default_rng(0))

    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * lengths[batch].max() <= batch_size


def test_train_epochs_resumes_to_identical_model(corpus, fast_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    train = partial(onoma.train, corpus(60), "elman", settings=fast_settings, work=tmp_path)
    interruption_point = "round 2 of 2, step 3"

    def interrupt(event):
        if event.startswith(interruption_point):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(progress=interrupt)
    events = []
    resumed = train(progress=events.append)

    assert resumed.fingerprint() == train(work=None).fingerprint()
    assert events[0].startswith(interruption_point)
    other_seed_events = []
    train(seed=1, progress=other_seed_events.append)
    assert other_seed_events[0].startswith("round 1")


def test_train_epochs_stops_early_and_restores_best_epoch(corpus, fast_settings, monkeypatch):
    text = "we met Dr Ruiz near Oslo"
    dev_scores = iter([0.2, 0.9, 0.5, 0.4])
    entities_by_epoch = []

    def compute_dev_f1(task, tagger):
        entities_by_epoch.append(tagger(text).entities)
        return next(dev_scores)

    monkeypatch.setattr(TrainingTask, "compute_dev_f1", compute_dev_f1)
    monkeypatch.setattr(calibration, "fit_platt_scaling", lambda *_: [1, 0])

    tagger = onoma.train(corpus(60), "senna", settings=fast_settings | {"rounds": 9, "patience": 1})

    assert tagger.to_model().settings["curve"] == [20, 90, 50, 40]
    assert tagger(text).entities == entities_by_epoch[1] != entities_by_epoch[3]
