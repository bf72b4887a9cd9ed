"""`onoma train`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import ReadOptions, add_read_options, select_text_options
from onoma.cli.messages import print_report, print_result
from onoma.cli.model_options import ModelOutputOption, manage_training_run, parse_types
from onoma.cli.options import SeedOption, SettingsOption, parse_assignments, parse_settings
from onoma.core.errors import ConfigError, emit_notice


@add_read_options
def train_tagger(
    output: ModelOutputOption,
    data_paths: Annotated[
        list[str] | None,
        Argument(metavar="TRAIN...", help="Labelled files or directories; or names, or rules."),
    ] = None,
    dev: Annotated[
        str | None,
        Option(metavar="FILE", help="Data for early stopping and scores. Default: held-out data."),
    ] = None,
    recipe: Annotated[str, Option(metavar="NAME|FILE", help="See onoma recipes.")] = "default",
    assignments: SettingsOption = None,
    add_to: Annotated[
        str | None,
        Option(metavar="MODEL", help="Add the data's labels to this model, or to bundled."),
    ] = None,
    lists: Annotated[
        list[str] | None, Option("--list", metavar="FILE", help="Names and labels, as features.")
    ] = None,
    rules: Annotated[list[str] | None, Option(metavar="FILE", help="Rules, as features.")] = None,
    taggers: Annotated[
        list[str] | None,
        Option("--tagger", metavar="NAME=MODEL", help="A model's tags, as features."),
    ] = None,
    open_types: Annotated[
        bool,
        Option("--open-types", help="The open-type model, as features. Accurate, but much slower."),
    ] = False,
    types: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="As --open-types, with these names instead of the labels'."),
    ] = None,
    clusters: Annotated[
        str | None, Option(metavar="FILE", help="Word clusters, as features.")
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="FILE", help="Word vectors, as features.")
    ] = None,
    unlabeled_paths: Annotated[
        list[str] | None,
        Option("--unlabelled", metavar="TEXT...", help="Text for semi-supervised learning."),
    ] = None,
    auxiliary_sources: Annotated[
        list[str] | None,
        Option("--also", metavar="FILE|N", help="For a network: an auxiliary corpus or column."),
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="MODEL", help="For a network: the initial weights.")
    ] = None,
    kb: Annotated[
        str | None, Option(metavar="FILE", help="For a joint recipe: the knowledge base.")
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Each file annotates only the labels that occur in it.")
    ] = False,
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="For a gazetteer: match in any letter case.")
    ] = False,
    match: Annotated[
        str | None, Option(metavar="NAME", help="For a gazetteer: exact, stem, edit or soundex.")
    ] = None,
    seed: SeedOption = 0,
    *,
    read_options: ReadOptions,
) -> None:
    """Train a tagger on labelled data, or build one from a list of names or from rules.

    Example: onoma train train.conll -o model
    """
    from onoma.cli.progress import show_status
    from onoma.formats.io import contains_documents, stream_documents
    from onoma.training.recipes.schema import load_recipe

    settings = parse_settings(assignments)
    if ignore_case:
        settings["ignore_case"] = True
    if match:
        settings["match"] = match
    data_paths = data_paths or []
    learner = load_recipe(recipe, settings).learner
    compiles_files = learner.compiles_source_files
    if learner.learns_from_documents and not (data_paths or (compiles_files and lists)):
        raise ConfigError("There is nothing to train on. Name a labelled file.")
    reads_docs = learner.learns_from_documents and (
        not compiles_files or any(map(contains_documents, data_paths))
    )
    docs = list(stream_documents(data_paths, **read_options)) if reads_docs else []
    dev_docs = onoma.read(dev, **read_options) if dev else None
    unlabeled_docs = None
    if unlabeled_paths:
        unlabeled_docs = stream_documents(unlabeled_paths, **select_text_options(read_options))
    auxiliary_corpora = [
        _stream_auxiliary_corpus(source, data_paths, read_options)
        for source in auxiliary_sources or ()
    ]
    with manage_training_run(output) as cache_directory:
        with show_status() as progress:
            tagger = onoma.train(
                docs if reads_docs else data_paths,
                recipe,
                dev=dev_docs,
                settings=settings,
                lists=lists or (),
                rules=rules or (),
                taggers=dict(parse_assignments(taggers, "--tagger")),
                open_types=open_types,
                types=parse_types(types),
                clusters=clusters,
                vectors=vectors,
                unlabelled=unlabeled_docs,
                add_to=add_to,
                also=auxiliary_corpora,
                start_from=start_from,
                kb=kb,
                work=cache_directory,
                partial=partial,
                seed=seed,
                encoding=read_options["encoding"],
                progress=progress,
            )
        tagger.save(output)
        _print_dev_scores(tagger, expects_scores=not compiles_files)
        if add_to and (dev_docs or docs):
            print_result(_compare_base_labels(onoma.load(add_to), tagger, dev_docs or docs))


def _stream_auxiliary_corpus(
    source: str, data_paths: list[str], read_options: ReadOptions
) -> Iterator[onoma.Doc]:
    """Read an argument of --also: a path, or the number of a column of the training data."""
    from onoma.formats.io import stream_documents

    if source.isdecimal():
        return stream_documents(data_paths, **{**read_options, "column": source})
    return stream_documents([source], **read_options)


def _print_dev_scores(tagger: onoma.Tagger, expects_scores: bool) -> None:
    if curve := tagger.to_model().settings.get("curve"):
        print_result(f"Dev F1 after each round: {', '.join(f'{f1:.1f}' for f1 in curve)}\n")
    if tagger.dev_scores:
        print_report(f"{tagger.dev_scores}\n{tagger.dev_scores.describe_uncertainty()}")
    elif expects_scores:
        emit_notice("There is too little data to hold any out, so there are no scores. Give --dev.")


def _compare_base_labels(base: onoma.Tagger, extended: onoma.Tagger, docs: list[onoma.Doc]) -> str:
    """Compare each label of `base` in both taggers: by F1 if `docs` annotate it, else by count."""
    from onoma.training.learners.base import evaluate_exact

    base_counts = evaluate_exact(docs, list(base.pipe(docs))).labels
    extended_counts = evaluate_exact(docs, list(extended.pipe(docs))).labels
    lines = ["\nOld types, before and after:"]
    for label in base.labels:
        if label not in base_counts:
            continue
        before, after = base_counts[label], extended_counts.get(label)
        if before.gold and after:
            lines.append(f"{label}: F1 {100 * before.f1:.2f}, {100 * after.f1:.2f}")
        else:
            predicted_count = after.predicted if after else 0
            lines.append(f"{label}: found {before.predicted:,}, {predicted_count:,}")
    return "\n".join(lines)
