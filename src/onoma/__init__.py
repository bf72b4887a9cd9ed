"""Fast, accurate named-entity recognition.

>>> import onoma
>>> [(e.text, e.label) for e in onoma.load()("She left Siemens in May.").entities]
[('Siemens', 'ORG'), ('May', 'DATE')]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from onoma.core.document import Doc as Doc
    from onoma.core.document import Entity as Entity
    from onoma.core.errors import ConfigError as ConfigError
    from onoma.core.errors import CorruptModelError as CorruptModelError
    from onoma.core.errors import InputError as InputError
    from onoma.core.errors import MissingExtraError as MissingExtraError
    from onoma.core.errors import Notice as Notice
    from onoma.core.errors import OnomaError as OnomaError
    from onoma.core.errors import OutputError as OutputError
    from onoma.core.progress import ProgressEvent as ProgressEvent
    from onoma.evaluation.coreference import evaluate_coref as evaluate_coref
    from onoma.evaluation.evaluate import evaluate as evaluate
    from onoma.formats.io import read as read
    from onoma.formats.io import write as write
    from onoma.pretrained.loader import cascade as cascade
    from onoma.pretrained.loader import load as load
    from onoma.pretrained.loader import stack as stack
    from onoma.pretrained.pii import add_pii as add_pii
    from onoma.privacy.documents.files import redact_files as redact_files
    from onoma.privacy.redact import redact as redact
    from onoma.privacy.redactor import Redactor as Redactor
    from onoma.taggers.base import Tagger as Tagger
    from onoma.taggers.explain import explain as explain
    from onoma.taggers.summary import summarise as summarise
    from onoma.training.check import check as check
    from onoma.training.distillation.distill import distill as distill
    from onoma.training.linking import build_kb as build_kb
    from onoma.training.linking import train_coref as train_coref
    from onoma.training.train import train as train
    from onoma.training.weak_supervision.bootstrap import bootstrap as bootstrap
    from onoma.training.weak_supervision.bootstrap import bootstrap_parallel as bootstrap_parallel
    from onoma.training.weak_supervision.bootstrap import label as label
    from onoma.vectors.base import Clusters as Clusters
    from onoma.vectors.base import Vectors as Vectors
    from onoma.vectors.registry import read_vectors as read_vectors
    from onoma.vectors.registry import train_vectors as train_vectors

_LAZY_EXPORTS = {
    "Doc": "onoma.core.document",
    "Entity": "onoma.core.document",
    "ConfigError": "onoma.core.errors",
    "CorruptModelError": "onoma.core.errors",
    "InputError": "onoma.core.errors",
    "MissingExtraError": "onoma.core.errors",
    "Notice": "onoma.core.errors",
    "OnomaError": "onoma.core.errors",
    "OutputError": "onoma.core.errors",
    "ProgressEvent": "onoma.core.progress",
    "evaluate_coref": "onoma.evaluation.coreference",
    "evaluate": "onoma.evaluation.evaluate",
    "read": "onoma.formats.io",
    "write": "onoma.formats.io",
    "cascade": "onoma.pretrained.loader",
    "load": "onoma.pretrained.loader",
    "stack": "onoma.pretrained.loader",
    "add_pii": "onoma.pretrained.pii",
    "redact": "onoma.privacy.redact",
    "redact_files": "onoma.privacy.documents.files",
    "Redactor": "onoma.privacy.redactor",
    "Tagger": "onoma.taggers.base",
    "explain": "onoma.taggers.explain",
    "summarise": "onoma.taggers.summary",
    "check": "onoma.training.check",
    "distill": "onoma.training.distillation.distill",
    "build_kb": "onoma.training.linking",
    "train_coref": "onoma.training.linking",
    "train": "onoma.training.train",
    "bootstrap": "onoma.training.weak_supervision.bootstrap",
    "bootstrap_parallel": "onoma.training.weak_supervision.bootstrap",
    "label": "onoma.training.weak_supervision.bootstrap",
    "Clusters": "onoma.vectors.base",
    "Vectors": "onoma.vectors.base",
    "read_vectors": "onoma.vectors.registry",
    "train_vectors": "onoma.vectors.registry",
}
__all__ = list(_LAZY_EXPORTS)


def __getattr__(name: str) -> Any:
    """Import a public name on first access, which keeps start-up short."""
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'onoma' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_LAZY_EXPORTS[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
