"""`onoma bootstrap`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

import onoma
from onoma.cli.input_options import RawTextArgument, ReadOptions, add_read_options
from onoma.cli.messages import print_result
from onoma.cli.model_options import ModelOutputOption, manage_training_run
from onoma.cli.options import SeedOption, SettingsOption, parse_assignments, parse_settings
from onoma.cli.outputs import OutputPath
from onoma.core.errors import ConfigError, OutputError

_EXAMPLES_PER_LABEL = 6


@add_read_options
def bootstrap_tagger(
    input_paths: RawTextArgument,
    output: ModelOutputOption,
    seeds: Annotated[
        str | None, Option(metavar="FILE", help="About ten names for each label, with the label.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option(
            "--class", metavar="NOUN=LABEL", help="Find seeds from an English noun, such as city."
        ),
    ] = None,
    wordnet: Annotated[
        str | None, Option(metavar="DIR", help="With --class: use this WordNet, not patterns.")
    ] = None,
    translation: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Instead of seeds: the same documents in another language."),
    ] = None,
    names: Annotated[
        str | None,
        Option(metavar="FILE", help="The output list of names. Default: MODEL.names.tsv."),
        OutputPath((".tsv", ".csv")),
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="The seed expansion method. See the manual.")
    ] = "mixed",
    settings: SettingsOption = None,
    pretrained: Annotated[
        bool, Option(help="Use the bundled model's knowledge of English.")
    ] = True,
    seed: SeedOption = 0,
    *,
    read_options: ReadOptions,
) -> None:
    """Train a tagger from unlabelled text and a few seed names.

    Example: onoma bootstrap articles/ --seeds seeds.tsv -o model
    """
    from onoma.cli.progress import show_status
    from onoma.formats.corpus.delimited import write_table
    from onoma.formats.io import stream_documents

    if translation and (seeds or classes):
        raise ConfigError("--translation finds names without types. Omit --seeds and --class.")
    names_path = names or f"{Path(output)}.names.tsv"
    if not names and Path(names_path).exists():
        raise OutputError(f"{names_path}: the file exists. Delete it, or name one with --names.")
    docs = stream_documents(input_paths, **read_options)
    with manage_training_run(output):
        with show_status() as progress:
            if translation:
                translations = stream_documents(translation, **read_options)
                result = onoma.bootstrap_parallel(docs, translations, seed=seed, progress=progress)
            else:
                result = onoma.bootstrap(
                    docs,
                    seeds,
                    classes=parse_assignments(classes, "--class"),
                    wordnet_folder=wordnet,
                    method=method,
                    settings=parse_settings(settings),
                    pretrained=pretrained,
                    seed=seed,
                    encoding=read_options["encoding"],
                    progress=progress,
                )
        result.tagger.save(output)
        write_table((entry._asdict() for entry in result.names), names_path)
        learned_entries = [entry for entry in result.names if entry.evidence != "seed"]
        for label, count in Counter(entry.label for entry in result.names).items():
            learned_names = [entry.name for entry in learned_entries if entry.label == label]
            examples = ", ".join(learned_names[:_EXAMPLES_PER_LABEL]) or "the seeds"
            print_result(f"{label}: {count:,} names, such as {examples}")
        print_result(f"{names_path} lists every name with its evidence.")
