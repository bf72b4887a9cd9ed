"""`onoma distill`."""

from typing import Annotated

from typer import Argument, Option

import onoma
from onoma.cli.input_options import (
    RawTextArgument,
    ReadOptions,
    add_read_options,
    select_text_options,
)
from onoma.cli.messages import print_report
from onoma.cli.model_options import (
    ModelOutputOption,
    TypesOption,
    manage_training_run,
    parse_types,
    report_llm_usage,
)
from onoma.cli.options import SeedOption
from onoma.core.errors import emit_notice


@add_read_options
def distill_tagger(
    teacher: Annotated[
        str,
        Argument(
            metavar="TEACHER",
            help="A model directory, a Hugging Face name, open-types, or an LLM as NAME@URL.",
        ),
    ],
    input_paths: RawTextArgument,
    output: ModelOutputOption,
    types: TypesOption = None,
    labeled_paths: Annotated[
        list[str] | None,
        Option("--labelled", metavar="FILE", help="Labelled data to train on too."),
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="FILE", help="Word vectors. Default: bundled, or from the text.")
    ] = None,
    steps: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Training batches. Default: from the text's size."),
    ] = None,
    seed: SeedOption = 0,
    *,
    read_options: ReadOptions,
) -> None:
    """Train a fast model to imitate a slow one. An interrupted run resumes when repeated.

    Example: onoma distill dslim/bert-base-NER articles/ -o model

    Example: onoma distill open-types notes/ --types drug,dose -o model
    """
    from onoma.cli.progress import show_status
    from onoma.formats.io import stream_documents

    with manage_training_run(output) as cache_directory:
        with report_llm_usage(), show_status() as progress:
            student = onoma.distill(
                onoma.load(teacher, types=parse_types(types)),
                stream_documents(input_paths, **select_text_options(read_options)),
                labelled=stream_documents(labeled_paths or (), **read_options),
                vectors=vectors,
                steps=steps,
                work=cache_directory,
                seed=seed,
                encoding=read_options["encoding"],
                progress=progress,
            )
        student.save(output)
        if student.dev_scores:
            print_report(f"Agreement with the teacher on held-out text:\n{student.dev_scores}")
            print_report(student.dev_scores.describe_uncertainty())
        else:
            emit_notice("There is too little text to hold any out, so its agreement is not known.")
