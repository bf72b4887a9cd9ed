"""`onoma vectors`."""

import sys
import time
from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import RawTextArgument, ReadOptions, add_read_options
from onoma.cli.messages import print_json, print_result
from onoma.cli.options import JsonOption, SeedOption, SettingsOption, parse_settings, split_commas
from onoma.cli.outputs import OutputPath
from onoma.core.errors import InputError
from onoma.core.files import translate_write_errors, write_atomically

_DEFAULT_PLOT_WORD_COUNT = 100
_OUTPUT_OPTION = Option("-o", "--output", metavar="OUT", help="The output file.")

VectorsArgument = Annotated[
    str, Argument(metavar="VECTORS", help="A file, or a spaCy model's directory.")
]
VectorsOutputOption = Annotated[
    str, _OUTPUT_OPTION, OutputPath((".safetensors", ".vec", ".bin", ".txt", ".paths"))
]
VectorsFormatOption = Annotated[
    str | None, Option("--to", metavar="FORMAT", help="Default: from OUT's suffix.")
]
WordCountOption = Annotated[
    int, Option("-n", min=1, metavar="N", help="The number of words to show.")
]
EncodingOption = Annotated[str, Option(metavar="NAME", help="The file's encoding.")]


def _read_dense_vectors(path: str, encoding: str) -> onoma.Vectors:
    table = onoma.read_vectors(path, encoding)
    if not isinstance(table, onoma.Vectors):
        raise InputError(f"{path}: it has clusters, and this needs vectors. Name another file.")
    return table


def _print_neighbors(neighbors: list[tuple[str, float]], as_json: bool) -> None:
    if as_json:
        print_json(neighbors)
    else:
        print_result("\n".join(f"{similarity:6.3f}  {word}" for word, similarity in neighbors))


@add_read_options
def train_vectors(
    input_paths: RawTextArgument,
    output: VectorsOutputOption,
    method: Annotated[
        str, Option(metavar="NAME", help="Such as skipgram, glove, fasttext, brown or exchange.")
    ] = "spectral",
    assignments: SettingsOption = None,
    output_format: VectorsFormatOption = None,
    seed: SeedOption = 0,
    *,
    read_options: ReadOptions,
) -> None:
    """Train word vectors or clusters on unlabelled text.

    Example: onoma vectors train articles/ --method glove -o words.vec
    """
    from onoma.cli.progress import show_status
    from onoma.formats.io import stream_documents
    from onoma.vectors.writers import resolve_vector_format

    start_time = time.monotonic()
    method = method.lower()
    is_clustering, has_subwords = method in ("brown", "exchange"), method == "fasttext"
    output_format = resolve_vector_format(output, output_format, is_clustering, has_subwords)
    docs = stream_documents(input_paths, **read_options)
    settings = parse_settings(assignments)
    # The output is opened first, so that an unwritable path fails before training.
    with translate_write_errors(output), write_atomically(output) as temporary_path:
        with show_status() as progress:
            table = onoma.train_vectors(
                docs, method, settings=settings, seed=seed, progress=progress
            )
        table.save(temporary_path, output_format)
    seconds = time.monotonic() - start_time
    print(f"Saved {len(table):,} words to {output} after {seconds:.1f} s.", file=sys.stderr)


def convert_vectors(
    path: VectorsArgument,
    output: VectorsOutputOption,
    output_format: VectorsFormatOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Write vectors in another format.

    Example: onoma vectors convert words.vec -o words.safetensors
    """
    onoma.read_vectors(path, encoding).save(output, output_format)


def show_neighbors(
    path: VectorsArgument,
    word: str,
    word_count: WordCountOption = 10,
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Show the nearest neighbours of a word.

    Example: onoma vectors neighbours words.vec Oslo
    """
    _print_neighbors(onoma.read_vectors(path, encoding).neighbours(word, word_count), as_json)


def solve_analogy(
    path: VectorsArgument,
    words: Annotated[tuple[str, str, str], Argument(metavar="A B C")],
    word_count: WordCountOption = 5,
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Show what is to C as B is to A.

    Example: onoma vectors analogy words.vec man king woman
    """
    _print_neighbors(_read_dense_vectors(path, encoding).analogy(*words, word_count), as_json)


def evaluate_vectors(
    path: VectorsArgument,
    test_paths: Annotated[
        list[str], Argument(metavar="SET...", help="Files, or directories of .txt files.")
    ],
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Score vectors on word similarity and analogy test sets.

    Example: onoma vectors eval words.vec wordsim353.txt
    """
    from onoma.formats.io import expand_input_paths

    vectors = _read_dense_vectors(path, encoding)
    results = {str(file): vectors.evaluate(file) for file in expand_input_paths(test_paths)}
    if as_json:
        print_json({name: result._asdict() for name, result in results.items()})
        return
    for name, result in results.items():
        score = "none" if result.score is None else f"{result.score:.3f}"
        coverage = f"{result.covered:,} of {result.total:,} items"
        print_result(f"{name}: {result.measure} {score}, on {coverage}")


def plot_vectors(
    path: VectorsArgument,
    output: Annotated[str, _OUTPUT_OPTION, OutputPath((".svg", ".png", ".pdf"))],
    words: Annotated[
        list[str] | None, Option(metavar="A,B", help="Default: the first 100 words.")
    ] = None,
    neighbor_count: Annotated[
        int, Option("--near", min=0, metavar="N", help="Add N neighbours of each word.")
    ] = 0,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Plot words in two dimensions, as SVG, PNG or PDF.

    Example: onoma vectors plot words.vec --words Oslo,rice --near 10 -o words.svg
    """
    vectors = _read_dense_vectors(path, encoding)
    selected_words = split_commas(words) or vectors.words[:_DEFAULT_PLOT_WORD_COUNT]
    if neighbor_count:
        selected_words += [
            neighbor
            for word in selected_words
            for neighbor, _ in vectors.neighbours(word, neighbor_count)
        ]
    vectors.plot(list(dict.fromkeys(selected_words)), output)
