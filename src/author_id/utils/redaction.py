"""Remove credentials from URLs, messages and parameters before they are printed or stored."""

import re
from typing import Any

_SECRET_NAME = re.compile(r"secret|passw|credential|(^|_|api|access)(token|key)$", re.IGNORECASE)
_SECRETS_IN_LOCATION = re.compile(r"(?<=://)[^/]*@|\?.*", re.DOTALL)
_USERINFO_IN_TEXT = re.compile(r"(?<=://)[^/\s]*@")
_TOKEN = re.compile(r"\S+")
# HTTP clients also quote a request as `/path?name=value`, without the scheme and the host.
_QUERY_PARAMETER = re.compile(r"[\w.%-]+=")
_CLOSING_PUNCTUATION = "'\")]>.,;:"


def redact_location(location: object) -> str:
    """Return a URL without its user, password and query. A local path is unchanged."""
    text = str(location)
    return _SECRETS_IN_LOCATION.sub("", text) if "://" in text else text


def redact_text(text: str) -> str:
    """Return `text` without the user, password and query of any URL in it."""
    return _TOKEN.sub(_remove_query, _USERINFO_IN_TEXT.sub("", text))


def redact_parameters(value: Any) -> Any:
    """Return a copy of `value` with URLs redacted and values of secret-like keys hidden."""
    if isinstance(value, dict):
        return {
            name: "<hidden>" if item and _SECRET_NAME.search(str(name)) else redact_parameters(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [*map(redact_parameters, value)]
    return redact_location(value) if isinstance(value, str) else value


def _remove_query(token: re.Match[str]) -> str:
    path, _, query = token[0].partition("?")
    if "://" in path or ("/" in path and _QUERY_PARAMETER.match(query)):
        return path + query[len(query.rstrip(_CLOSING_PUNCTUATION)) :]
    return token[0]
