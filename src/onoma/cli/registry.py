"""The table of commands."""

from onoma.cli.option_groups import Command
from onoma.core.registry import Registry

COMMANDS = Registry[Command](
    "command",
    {
        "tag": "onoma.cli.commands.tag:tag_documents",
        "redact": "onoma.cli.commands.redact:redact_documents",
        "restore": "onoma.cli.commands.restore:restore_originals",
        "summary": "onoma.cli.commands.summary:summarize_corpus",
        "explain": "onoma.cli.commands.explain:explain_entities",
        "serve": "onoma.cli.commands.serve:serve_tagger",
        "convert": "onoma.cli.commands.convert:convert_corpus",
        "check": "onoma.cli.commands.check:check_corpus",
        "annotate": "onoma.cli.commands.annotate:annotate_corpus",
        "label": "onoma.cli.commands.label:label_documents",
        "recipes": "onoma.cli.commands.recipes:show_recipes",
        "train": "onoma.cli.commands.train:train_tagger",
        "bootstrap": "onoma.cli.commands.bootstrap:bootstrap_tagger",
        "distill": "onoma.cli.commands.distill:distill_tagger",
        "eval": "onoma.cli.commands.eval:evaluate_tagger",
        "coref train": "onoma.cli.commands.coref:train_ranker",
        "coref eval": "onoma.cli.commands.coref:evaluate_clusters",
        "kb build": "onoma.cli.commands.kb:build_index",
        "vectors train": "onoma.cli.commands.vectors:train_vectors",
        "vectors convert": "onoma.cli.commands.vectors:convert_vectors",
        "vectors neighbours": "onoma.cli.commands.vectors:show_neighbors",
        "vectors analogy": "onoma.cli.commands.vectors:solve_analogy",
        "vectors eval": "onoma.cli.commands.vectors:evaluate_vectors",
        "vectors plot": "onoma.cli.commands.vectors:plot_vectors",
    },
)
"""Each command's function, in the order of `onoma --help`. Its docstring is the help text."""

GROUP_HELP = {
    "coref": "Train and score coreference.\n\nExample: onoma coref train clusters.jsonl -o ranker",
    "kb": "Index knowledge bases.\n\nExample: onoma kb build customers.csv -o customers",
    "vectors": (
        "Train, convert, query and score word vectors.\n\n"
        "Example: onoma vectors train articles/ -o words.vec"
    ),
}
"""The help text of each first word of a two-word command."""
