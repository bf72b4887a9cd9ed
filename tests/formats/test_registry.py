"""Consistency of the format table."""

from collections import Counter

import pytest

from onoma.core.errors import ConfigError
from onoma.formats.registry import FORMAT_SPECS, READERS, WRITERS, resolve_format_name


@pytest.mark.slow
@pytest.mark.parametrize("registry", [READERS, WRITERS], ids=["readers", "writers"])
def test_registry_loads_every_entry(registry):
    assert all(callable(registry.load(name)) for name in registry)


def test_format_specs_assign_each_suffix_once():
    counts = Counter(
        suffix
        for spec in FORMAT_SPECS.values()
        for suffix in f"{spec.suffixes} {spec.input_suffixes}".split()
    )
    assert [suffix for suffix, count in counts.items() if count > 1] == []


def test_format_specs_with_reader_have_no_refusal():
    assert [name for name in READERS if FORMAT_SPECS[name].refusal] == []


def test_resolve_format_name_accepts_alias_in_any_case():
    assert resolve_format_name("Label-Studio", "input", READERS) == "labelstudio"


def test_resolve_format_name_refuses_read_only_format_as_output():
    with pytest.raises(ConfigError, match="Unknown output format 'xmi'"):
        resolve_format_name("xmi", "output", WRITERS)
