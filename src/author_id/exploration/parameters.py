"""The types of the `explore` parameters, and their validation."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError, validate_call

from author_id.errors import make_parameter_error

type Distance = Literal["style", "cosine", "burrows"]
type Percentage = Annotated[float, Field(ge=0, le=100)]

# `--params` parses a label such as 2024 as a number.
_CONFIG = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, defer_build=True)


def validate_parameters[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` raise UserError for an argument that contradicts its annotation."""
    validated = validate_call(config=_CONFIG)(function)

    @wraps(function)
    def call_validated(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return validated(*args, **kwargs)
        except ValidationError as error:
            raise make_parameter_error(error.errors()[0], "explore") from None

    return call_validated
