"""Build the `open-types` model: python -m model_building.open_types --help."""

import logging
import math
import random
from collections import deque
from pathlib import Path
from typing import Annotated

import torch
import typer
from transformers import AutoModel, AutoTokenizer

from model_building.open_types.corpora import read_dev_corpora
from model_building.open_types.export import calibrate_model, export_model
from model_building.open_types.network import OpenTypeNetwork
from model_building.open_types.prepare import prepare_corpora
from model_building.open_types.sampling import PromptSampler
from model_building.open_types.training import train_network
from onoma.core.artifact import validate_output_directory, write_artifact
from onoma.modeling.features.type_prompt import PromptEncoder

ENCODER_NAME = "sentence-transformers/all-MiniLM-L12-v2"


def build_model(
    data_directory: Annotated[Path, typer.Argument(help="The corpora, a directory each.")],
    wordnet_directory: Annotated[Path, typer.Argument(help="WordNet 3.0's database files.")],
    test_directory: Annotated[Path, typer.Argument(help="Test sets to keep out of training.")],
    output_directory: Annotated[Path, typer.Argument(help="Where to save the model.")],
    step_count: int = 2500,
    batch_size: int = 256,
    timeout: Annotated[float, typer.Option(help="The most seconds to train for.")] = math.inf,
) -> None:
    """Prepare the data, train on a GPU if there is one, quantize, calibrate and save."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    validate_output_directory(output_directory)
    random.seed(0)
    torch.manual_seed(0)
    tokenizer_json = AutoTokenizer.from_pretrained(ENCODER_NAME).backend_tokenizer.to_str()
    encoder = AutoModel.from_pretrained(ENCODER_NAME, add_pooling_layer=False)
    network = OpenTypeNetwork(encoder, encoder.config.hidden_size)
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    corpora = prepare_corpora(data_directory, wordnet_directory, test_directory)
    sampler = PromptSampler(corpora, PromptEncoder(tokenizer_json), batch_size)
    deque(train_network(network, sampler, step_count, timeout), maxlen=0)
    model = calibrate_model(export_model(network, tokenizer_json), read_dev_corpora(data_directory))
    write_artifact(model, output_directory)


if __name__ == "__main__":
    typer.run(build_model)
