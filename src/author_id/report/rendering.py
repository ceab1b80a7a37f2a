"""Jinja template rendering, with HTML and control characters escaped in all values."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from author_id.report.answers import format_author, format_percent
from author_id.report.drawing import shorten_labels
from author_id.utils.escaping import escape_control_characters

_ENVIRONMENT = Environment(
    loader=PackageLoader("author_id.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals.update(zip=zip, shorten_labels=shorten_labels)
_ENVIRONMENT.filters.update(percent=format_percent, integer="{:,.0f}".format, author=format_author)


def render_template(template: str, **values: Any) -> str:
    return escape_control_characters(_ENVIRONMENT.get_template(template).render(values))
