"""The `verification` section of the parameters."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from author_id.errors import UserError, format_names, make_parameter_error
from author_id.graph.plan import Plan, make_plan
from author_id.graph.transformers import validate_transformer_specs
from author_id.verification.method import Method
from author_id.verification.trials import MIN_SAMPLE_LENGTH


class Settings(BaseModel):
    """The components of a verifier, and the thresholds for an `inconclusive` decision."""

    plan: Plan
    min_ratio: float = Field(ge=1, allow_inf_nan=False)
    min_length: int = Field(ge=MIN_SAMPLE_LENGTH)


def make_settings(section: Mapping[str, Any]) -> Settings:
    """Return the settings after all checks that need no data."""
    known = {*Plan.model_fields, "cleaning", "presets", "min_ratio", "min_length"}
    if unknown := set(section) - known:
        raise UserError(
            f"`verification` has no parameter {format_names(unknown)}; its parameters are "
            f"{format_names(sorted(known))}."
        )
    plan = make_plan(section)
    validate_transformer_specs(plan)
    for name, spec in plan.models.items():
        if not isinstance(spec.build(), Method):
            raise UserError(
                f"Verification model {name!r}: class {spec.class_path} is not a subclass of "
                "author_id.verification.method.Method; use one."
            )
    try:
        return Settings.model_validate({**section, "plan": plan})
    except ValidationError as error:
        raise make_parameter_error(error.errors()[0], "verification") from None
