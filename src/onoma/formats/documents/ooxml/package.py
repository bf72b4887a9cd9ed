"""The container of an Office file: XML parts in a ZIP archive, connected by relationships.

Elements and relationship types are matched by local name throughout, because the transitional and
strict variants of the format differ in their namespaces.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from onoma.core.archive import describe_damage, get_expanded_size, open_zip
from onoma.core.errors import InputError
from onoma.formats.base import InputFile

type XmlElement = Any
"""An `lxml.etree` element. The library has no type annotations."""

_PARSER_OPTIONS = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}


@lru_cache(4096)
def get_local_name(qualified_name: str) -> str:
    """Return the name of a tag or an attribute without its namespace."""
    return qualified_name.rpartition("}")[2]


def match_any_namespace(local_names: str) -> tuple[str, ...]:
    """Return lxml's tag patterns for the space-separated `local_names`."""
    return tuple(f"{{*}}{name}" for name in local_names.split())


def is_relationship_attribute(qualified_name: str) -> bool:
    """Return whether the value of an attribute with this name is the id of a relationship."""
    return "/relationships}" in qualified_name or qualified_name.endswith(("}relid", "relId"))


def get_relationship_id(element: XmlElement) -> str | None:
    """Return the id of the relationship that `element` refers to, if there is one."""
    return next((value for key, value in element.items() if is_relationship_attribute(key)), None)


def get_relationships_name(part_name: str) -> str:
    """Return the name of the part that lists the relationships of `part_name`."""
    directory, base_name = posixpath.split(part_name)
    return posixpath.join(directory, "_rels", f"{base_name}.rels")


class Relationship(NamedTuple):
    """A reference from a part to another part, or to an external resource.

    Attributes:
        type: A URI.
        target: The name of a part, or the address of an external resource.
        is_external: Whether `target` is an address.
    """

    type: str
    target: str
    is_external: bool

    @property
    def kind(self) -> str:
        """The last segment of `type`, such as "header"."""
        return self.type.rpartition("/")[2]


class OfficePackage:
    """An open Office file. Its methods raise `UnreadableDocumentError` for a missing part.

    Attributes:
        source: The file.
        main_part: The name of the document, presentation or workbook part.
    """

    def __init__(self, archive: zipfile.ZipFile, source: InputFile) -> None:
        self.source = source
        self._archive = archive
        self._members = {unquote(name).lower(): name for name in archive.namelist()}
        self._parser = etree.XMLParser(**_PARSER_OPTIONS)
        main_parts = self.find_targets("", "officeDocument")
        if not main_parts:
            raise self.make_damage_error("it has no main part")
        self.main_part = main_parts[0]

    def make_damage_error(self, cause: str) -> InputError:
        """Return the error for a package that violates the format."""
        return self.source.make_unreadable_error(describe_damage(cause))

    def list_parts(self) -> list[str]:
        """Return the names of all parts, in lowercase."""
        return [name for name in self._members if not name.endswith("/")]

    def has_part(self, name: str) -> bool:
        """Return whether the part exists. Part names are case-insensitive."""
        return name.lower() in self._members

    def open_part(self, name: str) -> IO[bytes]:
        """Open a part as a binary stream."""
        if not self.has_part(name):
            raise self.make_damage_error(f"the part {name} is missing")
        return self._archive.open(self._members[name.lower()])

    def read_part(self, name: str) -> bytes:
        """Return the content of a part."""
        with self.open_part(name) as stream:
            return stream.read()

    def parse_part(self, name: str) -> XmlElement:
        """Return the root element of a part, without XML comments and processing instructions."""
        root = etree.fromstring(self.read_part(name), self._parser)
        self._check_doctype(root, name)
        return root

    def parse_main_part(self, expected_root: str) -> XmlElement:
        """Return the root of `main_part`, whose local name must be `expected_root`."""
        root = self.parse_part(self.main_part)
        if (actual_root := get_local_name(root.tag)) != expected_root:
            raise self.source.make_unreadable_error(
                f"the file holds a {actual_root}, not a {expected_root}. Correct its suffix."
            )
        return root

    def stream_elements(self, name: str, local_names: str) -> Iterator[XmlElement]:
        """Yield the elements of a part that have one of `local_names`, as each one ends.

        The caller bounds memory by removing an element from its parent after use.
        """
        with self.open_part(name) as stream:
            tags = match_any_namespace(local_names)
            for index, (_, element) in enumerate(
                etree.iterparse(stream, tag=tags, **_PARSER_OPTIONS)
            ):
                if index == 0:
                    self._check_doctype(element, name)
                yield element

    def _check_doctype(self, element: XmlElement, part_name: str) -> None:
        if element.getroottree().docinfo.doctype:
            raise self.make_damage_error(f"{part_name} has a DOCTYPE, which the format forbids")

    def read_relationships(self, part_name: str) -> dict[str, Relationship]:
        """Return the relationships of a part by id. The name "" denotes the package itself."""
        name = get_relationships_name(part_name)
        relationships = {}
        for element in self.parse_part(name) if self.has_part(name) else ():
            target = element.get("Target", "")
            is_external = element.get("TargetMode") == "External" or target.startswith("#")
            if not is_external:
                directory = "/" + posixpath.dirname(part_name)
                target = posixpath.normpath(posixpath.join(directory, unquote(target))).lstrip("/")
            relationships[element.get("Id", "")] = Relationship(
                element.get("Type", ""), target, is_external
            )
        return relationships

    def find_targets(self, part_name: str, kind: str) -> list[str]:
        """Return the parts that `part_name` has a relationship of this `kind` to."""
        relationships = self.read_relationships(part_name).values()
        return [item.target for item in relationships if item.kind == kind and not item.is_external]

    def list_children(self, root: XmlElement, path: str) -> list[tuple[XmlElement, Relationship]]:
        """Return the elements at `path` in the main part's `root`, each with its relationship."""
        relationships = self.read_relationships(self.main_part)
        children = []
        for element in root.iterfind(path):
            relationship = relationships.get(get_relationship_id(element) or "")
            if relationship is None or relationship.is_external:
                raise self.make_damage_error("a slide or a sheet is missing")
            children.append((element, relationship))
        return children


@contextmanager
def open_package(source: InputFile) -> Iterator[OfficePackage]:
    """Open an Office file.

    Raises:
        UnreadableDocumentError: The file is encrypted or exceeds a limit, or it or a part that the
            body parses is damaged.
    """
    with source.open_binary() as stream, open_zip(stream, source.make_unreadable_error) as archive:
        source.count_expanded_bytes(get_expanded_size(archive))
        try:
            yield OfficePackage(archive, source)
        except etree.XMLSyntaxError as error:
            raise source.make_unreadable_error(describe_damage(error.msg)) from None
