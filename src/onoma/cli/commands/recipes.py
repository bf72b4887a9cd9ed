"""`onoma recipes`."""

import tomllib
from collections.abc import Mapping
from typing import Annotated

from typer import Argument

from onoma.cli.messages import print_result
from onoma.training.recipes.schema import list_recipe_names, load_measured_scores, read_recipe_text


def show_recipes(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Print this recipe as TOML.")
    ] = None,
) -> None:
    """List the recipes with their sources and scores, or print one to edit.

    Example: onoma recipes crf > mine.toml
    """
    if name:
        print_result(read_recipe_text(name).rstrip())
        return
    measured_scores = load_measured_scores()
    for recipe_name in list_recipe_names():
        print_result(_describe_recipe(recipe_name, measured_scores.get(recipe_name, {})))


def _describe_recipe(name: str, f1_by_corpus: Mapping[str, float]) -> str:
    about = tomllib.loads(read_recipe_text(name))["about"]
    published_f1 = about.get("published", {})
    scores = []
    for corpus, f1 in f1_by_corpus.items():
        comparison = f" (published: {published_f1[corpus]})" if corpus in published_f1 else ""
        scores.append(f"{corpus} {f1:.2f}{comparison}")
    lines = [f"{name}: {about['summary']}"]
    if about.get("citation"):
        lines.append(about["citation"])
    if scores:
        lines.append(f"F1: {', '.join(scores)}")
    return "\n    ".join(lines)
