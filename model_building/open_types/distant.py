"""Distant supervision: partially labeled Wikipedia sentences with thousands of types."""

import gzip
import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from model_building.open_types import wordnet as categories
from model_building.open_types.corpora import get_types, tokenize_texts
from model_building.open_types.examples import Corpora, SpanExample, TypedSpan, split_names
from model_building.open_types.wordnet import NounTaxonomy

MAX_TITLES_PER_TYPE = 1200
MAX_MENTIONS_PER_TITLE = 3
MAX_MENTIONS_PER_TERM = 12
_ARTICLE = re.compile(r'title="([^\n]*)">\n[^\n]*\n\n([^<]+)</doc>')
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\"]{2}[.!?]) (?=[A-Z])|\n")
_FUNCTION_WORD = (
    "a|an|the|in|of|on|at|by|for|from|with|to|as|and|or|that|which|who|whose|where|when|is|are|was"
    "|were|has|have|had|be|been|it|its|his|her|their|this|these|those|other|into|between|about|near"
    "|during|after|before|under|within|through|but|not|can|may|will|also|such|including|like|than"
)
_FUNCTION_WORDS = set(_FUNCTION_WORD.split("|"))
_DEFINITION = re.compile(
    r" (?:is|was|are|were) (?:an?|the) (?:(?:species|genus|type|kind|form|breed|variety) of )?"
    rf"(.+?)(?:[,.;:(]| (?:{_FUNCTION_WORD}|\w{{3,}}ed|written|known|held|built|made|set|best"
    r"|endemic|native|over|\w{3,}ing (?:in|on|at|for|as|from|the|[A-Z]\w+)|starring)\b)"
)
_ENUMERATION = re.compile(
    r"\b([a-z]+) ([a-z]+s),? (?:such as|like) ([^.;:()]+(?: and | or )[^.;:(),]+)"
)
_QUOTED_TITLE = re.compile(
    r'\b([a-z]{4,}),? (?:titled |called |entitled )?"([A-Z0-9][^"]{1,60}?)[,.]?"'
)
_NAME = r"[A-Z][\w.'-]+(?: [A-Z][\w.'-]*\w){1,3}"
_ROLES = {
    "directed by": "director|film director",
    "starring": "actor|cast member|star",
    "stars": "actor|cast member|star",
    "played by": "actor|cast member",
    "written by": "writer|author",
    "novel by": "writer|author|novelist",
    "composed by": "composer|musician",
    "performed by": "performer|musician|singer",
    "role of": "character|fictional character|role",
    "character": "character|fictional character",
    "founded by": "founder",
    "edited by": "editor",
    "coached by": "coach",
    "described by": "scientist|researcher|taxonomist",
    "discovered by": "discoverer|scientist|researcher",
}
_ROLE = re.compile(rf"\b({'|'.join(_ROLES)}) ({_NAME}(?:(?:,|,? and) {_NAME})*)")
_GENRES = {
    **dict.fromkeys(("film", "series"), "film genre|kind of movie"),
    **dict.fromkeys(("band", "duo", "singer", "musician"), "music genre|musical style"),
    **dict.fromkeys(("novel", "writer"), "literary genre|kind of literature"),
    "game": "game genre",
}
_GENRE = re.compile(
    rf"(?<=[A-Z\d])\w+ ((?:[a-z][a-z-]+ ){{1,3}}?)(?:television |video )?({'|'.join(_GENRES)})\b"
)
_NON_GENRES = re.compile(r"\b(?:television|web|video|female|male|former|language|feature|film)\b")
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d\b")
_PERSON = get_types("few-nerd", "person-other")
_DATE = re.compile(r"\b(?:(?:Jan|Febr)uary|March|April|May|June|July|August|[SOND][a-z]+ber)\b")
_WORKS = {
    noun: [synonyms, *get_types("few-nerd", label)]
    for label, nouns in {
        "art-music": ("album|record album", "song|track", "single|song", "track|song", "opera"),
        "art-writtenart": ("poem", "novel", "story|short story", "essay", "memoir"),
        "organization-media/newspaper": ("magazine|periodical", "journal|periodical", "newspaper"),
    }.items()
    for synonyms in nouns
    for noun in synonyms.split("|")[:1]
}

type TypedOffsets = tuple[int, int, list[str]]


def _read_articles(directory: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(directory.glob("*.txt.gz")):
        for title, body in _ARTICLE.findall(gzip.decompress(path.read_bytes()).decode()):
            sentences = _SENTENCE_END.split(html.unescape(body).replace(" ()", ""))
            if sentences := [sentence for sentence in sentences if 30 < len(sentence) < 400]:
                yield html.unescape(title).split(" (")[0].split(", ")[0], sentences


def _find_roles(sentence: str) -> Iterator[TypedOffsets]:
    for match in _ROLE.finditer(sentence):
        for name in re.compile(_NAME).finditer(sentence, *match.span(2)):
            yield *name.span(), [_ROLES[match[1]], *_PERSON]


def _find_genres(sentence: str) -> Iterator[TypedOffsets]:
    """Yield the genre in a definition such as "is a 1999 French crime film"."""
    definition = _DEFINITION.search(sentence)
    match = definition and _GENRE.search(sentence, *definition.span(1))
    if match and not _NON_GENRES.search(match[1]):
        yield match.start(1), match.end(1) - 1, [_GENRES[match[2]], "genre|style"]


def _make_example(text: str, entities: list[TypedOffsets]) -> SpanExample:
    """Return a partial example, in which the earlier of two overlapping `entities` is kept."""
    selected: list[TypedOffsets] = []
    for start, end, types in entities:
        if all(end <= other[0] or other[1] <= start for other in selected):
            selected.append((start, end, types))
    [(words, spans, _)] = tokenize_texts(
        "", [(text, [(*entity[:2], "span") for entity in selected])]
    )
    spans = [span._replace(types=entity[2]) for span, entity in zip(spans, selected, strict=True)]
    return SpanExample(words, spans, is_partial=True)


class DistantLabeler:
    """Labels text from definitions, enumerations and WordNet's terms.

    Args:
        wordnet: The source of nouns and hypernyms.
        implied_types: The more general types of some nouns, as `add_subtypes` returns them.
    """

    def __init__(self, wordnet: NounTaxonomy, implied_types: dict[str, list[str]]) -> None:
        self._wordnet, self._implied_types = wordnet, implied_types
        self._counts: Counter[str] = Counter()
        self._terms = self._collect_terms()

    def _collect_terms(self) -> dict[str, list[str]]:
        """Return the types of each unambiguous common noun, but for types that have named members.

        "Novel" is a kind of book, but a user who asks for books expects titles.
        """
        named = set(
            split_names(name for chain in self._implied_types.values() for name in chain[1:])
        )
        named |= {"book", "movie", "structure", "show", "award", "school", "contest", "war"}
        terms = {}
        for term, senses in self._wordnet.senses.items():
            sense = senses[0]
            if len(senses) > 3 or len(term) < 4 or term in self._wordnet.non_nouns:
                continue
            if sense.is_instance or sense.category in (categories.GROUP, categories.LOCATION):
                continue
            types = self._wordnet.get_hypernyms(sense)
            if sense.category != categories.PERSON and types:
                if named.isdisjoint(split_names(types)):
                    terms[term] = types
            elif term in sense.lemmas and sense.category == categories.PERSON:
                terms[term] = ["role|occupation or role|kind of person"]
        return terms

    def _expand_noun_phrase(self, words: list[str]) -> list[str]:
        """Return the types that a noun phrase names, from specific to general."""
        wordnet, head = self._wordnet, words[-1]
        if not head.islower() or head not in wordnet.senses:
            return []
        if head in _WORKS:
            return _WORKS[head]
        types, senses = [head], wordnet.senses[head]
        if len(words) > 1 and words[-2].islower() and words[-2] in wordnet.senses:
            compound = " ".join(words[-2:])
            if compound in wordnet.senses or words[-2] not in wordnet.non_nouns:
                types.insert(0, compound)
                senses = wordnet.senses.get(compound, senses)
        is_person = senses[0].category == categories.PERSON
        implied_types = self._implied_types.get(head, _PERSON if is_person else [])
        if implied_types[-1:] == _PERSON or (not implied_types and len(senses) <= 2):
            types += [senses[0].format_type(), *wordnet.get_hypernyms(senses[0])[:2]]
        return list(dict.fromkeys(types + implied_types))

    def _find_title_types(self, title: str, sentences: list[str]) -> dict[str, list[str]]:
        """Return the types of the article's own title and of the titles that it quotes."""
        title_types = {}
        for noun, quoted in _QUOTED_TITLE.findall(" ".join(sentences)):
            noun = self._wordnet.singularize(noun) or noun
            if self._implied_types.get(noun, _PERSON)[-1:] != _PERSON or noun in _WORKS:
                title_types[f'"{quoted}'] = _WORKS.get(noun) or [noun, *self._implied_types[noun]]
        definition = _DEFINITION.search(sentences[0])
        if definition and not title.startswith("List"):
            title_types[title] = self._expand_noun_phrase(definition[1].split() or [""])
        self._counts.update(f"title:{types[0]}" for types in title_types.values() if types)
        return {
            name: types
            for name, types in title_types.items()
            if types and self._counts[f"title:{types[0]}"] <= MAX_TITLES_PER_TYPE
        }

    def label_article(self, title: str, sentences: list[str]) -> Iterator[SpanExample]:
        """Label the first mentions of titles, and the roles, genres and years beside them."""
        title_types, mention_counts = self._find_title_types(title, sentences), Counter[str]()
        for index, sentence in enumerate(sentences):
            entities = [*_find_roles(sentence), *(() if index else _find_genres(sentence))]
            is_useful = bool(entities) and index < MAX_MENTIONS_PER_TITLE
            for name, types in title_types.items():
                if name[1:] in sentence:
                    quote = '(?<=")' if name[0] == '"' else r"(?<!\w)"
                    pattern = rf"{quote}(?i:{re.escape(name.removeprefix('"'))})(?!\w)"
                    entities += [(*m.span(), types) for m in re.finditer(pattern, sentence)]
                    mention_counts[name] += 1
                    is_useful |= mention_counts[name] <= MAX_MENTIONS_PER_TITLE
            if entities and (is_useful or entities[0][2][0].startswith("character")):
                years = [(*match.span(), ["year", "date"]) for match in _YEAR.finditer(sentence)]
                if not _DATE.search(sentence):
                    entities += years
                yield _make_example(sentence, entities)

    def label_enumeration(self, sentence: str) -> Iterator[SpanExample]:
        """Label the items of a Hearst pattern, as in "metals such as iron and zinc"."""
        if "such as" not in sentence and " like " not in sentence:
            return
        match = _ENUMERATION.search(sentence)
        if not match or not (head := self._wordnet.singularize(match[2])):
            return
        offsets, position = [], match.start(3)
        for phrase in re.split(r",? and |,? or |, ", match[3]):
            item = phrase.removeprefix("the ").strip('" ')
            words = item.split()
            is_name = bool(words) and words[0][0].isupper() and words[-1][0].isupper()
            is_term = "such as" in match[0] and len(words) <= 3 and item.islower()
            if not (is_name or (is_term and _FUNCTION_WORDS.isdisjoint(words))) or len(words) > 6:
                break
            start = sentence.index(item, position)
            offsets.append((start, position := start + len(item)))
        modifiers = [] if match[1] in _FUNCTION_WORDS else [match[1]]
        if len(offsets) > 1 and (types := self._expand_noun_phrase([*modifiers, head])):
            yield _make_example(sentence, [(*span, types) for span in offsets])

    def label_terms(self, words: list[str]) -> Iterator[SpanExample]:
        """Label WordNet's terms, if one is still rare in the output and a whole noun phrase."""
        spans, start, is_useful = [], 0, False
        while start < len(words):
            for end in range(min(start + 3, len(words)), start, -1):
                text = " ".join(words[start:end])
                term = text if text in self._terms or text[-1] != "s" else text[:-1]
                if term in self._terms and term not in _FUNCTION_WORDS:
                    spans.append(TypedSpan(start, end, self._terms[term], []))
                    neighbors = words[max(start - 1, 0) : start] + words[end : end + 1]
                    if self._counts[term] < MAX_MENTIONS_PER_TERM and all(
                        word in _FUNCTION_WORDS or word in ",.;()" for word in neighbors
                    ):
                        self._counts[term] += 1
                        is_useful = True
                    start = end - 1
                    break
            start += 1
        if is_useful:
            yield SpanExample(words, spans, is_partial=True)


def label_wikipedia(directory: Path, labeler: DistantLabeler, other_text: Corpora) -> Corpora:
    """Label WikiExtractor's output in `directory`, and WordNet's terms in `other_text` too."""
    corpora: Corpora = {"titles": [], "enumerations": [], "terms": []}
    for examples in other_text.values():
        for example in examples:
            corpora["terms"] += labeler.label_terms(example.words)
            corpora["enumerations"] += labeler.label_enumeration(
                " ".join(example.words).replace(" ,", ",")
            )
    for title, sentences in _read_articles(directory):
        corpora["titles"] += labeler.label_article(title, sentences)
        for sentence in sentences:
            corpora["enumerations"] += labeler.label_enumeration(sentence)
        for example in tokenize_texts("", [(sentence, []) for sentence in sentences[:20]]):
            corpora["terms"] += labeler.label_terms(example.words)
    return corpora
