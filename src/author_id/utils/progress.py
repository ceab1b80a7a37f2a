"""Progress reporting, which is disabled outside `use_display`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import length_hint
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


_displays: list[Progress] = []


@contextmanager
def use_display(display: Progress) -> Iterator[None]:
    _displays.append(display)
    try:
        with display:
            yield
    finally:
        _displays.remove(display)


def start_task(description: str) -> Callable[[], None]:
    """Display an indeterminate task, and return a function that removes it."""
    if not _displays:
        return lambda: None
    display = _displays[-1]
    return partial(display.remove_task, display.add_task(description, total=None))


def track_progress[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    """Yield `items`, advancing a progress bar if a display is active."""
    if not _displays:
        yield from items
        return
    display = _displays[-1]
    task = display.add_task(description, total=total or length_hint(items) or None)
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
