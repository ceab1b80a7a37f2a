"""Who wrote this text?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from author_id.attributor import Attributor
    from author_id.verifier import Verifier

__all__ = ["Attributor", "Verifier"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `author-id --help` loads nothing heavy.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
