"""Synthetic documents that several test modules use."""

import random
from string import Formatter

import onoma
from onoma import Doc, Entity

PEOPLE = ["Mira Holt", "Tomas", "Åsa van Berg", "Bo Li", "Ngozi Okafor", "Ruiz"]
PLACES = ["Velm", "Oslo", "New Arden", "Port St Ives", "Lagos"]
FRAMES = [
    "{PER} said that it rained in {LOC} .",
    "we met Dr {PER} near {LOC} 😀 today .",
    "the road to {LOC} is long , said {PER} .",
    "nobody saw {PER} and {PER} there .",
]


def generate_corpus(count, seed=0, frames=FRAMES, **names):
    """Generate labeled sentences from templates, simple enough for any learner."""
    generator, names, docs = random.Random(seed), {"PER": PEOPLE, "LOC": PLACES, **names}, []
    for _ in range(count):
        text, entities = "", []
        for literal, label, *_ in Formatter().parse(generator.choice(frames)):
            text += literal
            if label:
                entities.append(
                    onoma.Entity(
                        len(text), len(text := text + generator.choice(names[label])), label
                    )
                )
        docs.append(onoma.Doc(text, entities))
    return docs


def parse_marked_text(text, *names):
    """Return a document with the next occurrence of each name as an entity: "name/LABEL" or PER."""
    entities, offset = [], 0
    for name, _, label in (name.partition("/") for name in names):
        entities.append(
            Entity(start := text.index(name, offset), offset := start + len(name), label or "PER")
        )
    return Doc(text, entities)


KNOWLEDGE_BASE_CSV = """id,name,aliases,label,description,prior,links
1,Mira Holt,M. J. Holt,Person,a chemist who studies enzymes,,
2,Mira Holt,,Person,a violinist with an orchestra,,
3,Velm,Velm City|Welm,LOC,,90,
4,Velm,,ORG,,10,
5,Arden,,LOC,,10,
6,Arden,,LOC,,9,7
7,Quillmore Rail Inc.,,ORG,,,
8,Depot 12,,LOC,,,
"""
