"""Select the component specs that a preset needs, in dependency order."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from author_id.corpus.targets import TrainingOptions
from author_id.errors import UserError, format_names, make_parameter_error
from author_id.graph.specs import PASSAGES, ComponentSpec, ModelSpec
from author_id.utils.optional_dependencies import get_install_command, is_installed, require_extra

_SECTIONS = ("cleaners", "views", "features", "models")
# Component names become keyword arguments of step functions, and namespaces of datasets.
_RESERVED_NAMES = (
    *(PASSAGES, "spec", "fitted", "targets", "plan", "layout", "cv_metrics", "cv_scores"),
    *("ensemble", "open_set", "report", "stacker", "unavailable_models"),
    *("predictions", "allow_unknown"),
)
# A preset skips the models that need this library, which pip cannot install.
_SKIPPABLE_EXTRA = "gensim"


class Plan(BaseModel):
    """The component specs of one preset, by section and name. Each follows its own inputs."""

    preset: str
    cleaners: dict[str, ComponentSpec]
    views: dict[str, ComponentSpec]
    features: dict[str, ComponentSpec]
    models: dict[str, ModelSpec]
    stacker: ComponentSpec = ComponentSpec.model_validate(
        {"class": "author_id.models.stacker.Stacker"}
    )
    training: TrainingOptions = TrainingOptions()
    unavailable_models: dict[str, str] = {}
    """The reason for each model of the preset that this installation cannot train."""

    @property
    def transformers(self) -> dict[str, ComponentSpec]:
        return {**self.cleaners, **self.views, **self.features}

    @property
    def components(self) -> dict[str, ComponentSpec]:
        return {**self.transformers, **self.models}

    @property
    def resources(self) -> list[str]:
        """The catalog inputs that fitting needs, such as the glossary."""
        return sorted({name for spec in self.transformers.values() for name in spec.resources})

    def export_parameters(self) -> dict[str, Any]:
        """Return parameters from which `make_plan` builds this plan."""
        specs = self.model_dump(include={*_SECTIONS, "stacker", "training"})
        return specs | {
            "cleaning": list(self.cleaners),
            "presets": {self.preset: list(self.models)},
        }

    def get_source_models(self, model: str) -> list[str]:
        """Return the models whose scores `model` reads."""
        return [name for name in self.models[model].inputs if name in self.models]

    def get_section(self, component: str) -> str:
        """Return the section of the parameters that defines `component`."""
        return next(section for section in _SECTIONS if component in getattr(self, section))


class _AllSpecs(Plan):
    """Every spec in the parameters, whether or not the preset needs it."""

    cleaning: list[str] = Field(min_length=1)
    presets: dict[str, list[str]]


def make_plan(parameters: Mapping[str, Any]) -> Plan:
    """Return the plan of the configured preset, after all checks that need no data."""
    all_specs = _parse_specs(parameters)
    models, unavailable_models = _select_models(all_specs, parameters)
    dependencies = _resolve_dependencies(all_specs, models)
    # A model whose scores another model reads is trained, and stacked, too.
    models = [name for name in dependencies if name in all_specs.models] + models
    for name in all_specs.cleaning:
        if name not in all_specs.cleaners:
            raise UserError(
                f"`cleaning` names {name!r}, which is not defined under `cleaners`; "
                f"define it or choose from {format_names(all_specs.cleaners)}."
            )

    def select_specs(specs: Mapping[str, ComponentSpec], names: list[str]) -> dict[str, Any]:
        return {
            name: _resolve_resources(specs[name], parameters) for name in names if name in specs
        }

    plan = Plan(
        preset=all_specs.preset,
        cleaners=select_specs(all_specs.cleaners, all_specs.cleaning),
        views=select_specs(all_specs.views, dependencies),
        features=select_specs(all_specs.features, dependencies),
        models={name: all_specs.models[name] for name in models},
        stacker=all_specs.stacker,
        training=all_specs.training,
        unavailable_models=unavailable_models,
    )
    for name, spec in plan.components.items():
        if spec.extra:
            require_extra(spec.extra, repr(name))
    return plan


def _parse_specs(parameters: Mapping[str, Any]) -> _AllSpecs:
    try:
        all_specs = _AllSpecs.model_validate(parameters)
    except ValidationError as error:
        raise make_parameter_error(error.errors()[0]) from None
    names = [name for section in _SECTIONS for name in getattr(all_specs, section)]
    for name, count in Counter([*_RESERVED_NAMES, *names]).items():
        if count > 1 or not name.isidentifier():
            raise UserError(
                f"The component name {name!r} is reserved, duplicated or not an identifier; use a "
                "unique name of letters, digits and underscores."
            )
    return all_specs


def _select_models(
    all_specs: _AllSpecs, parameters: Mapping[str, Any]
) -> tuple[list[str], dict[str, str]]:
    """Return the preset's models whose resources are set, and those that lack a library."""
    models, unavailable_models = [], {}
    error_message = f"The preset {all_specs.preset!r} is empty; list at least one model in it."
    for model in dict.fromkeys(_expand_preset(all_specs.preset, all_specs, ())):
        specs = [all_specs.components[name] for name in _resolve_dependencies(all_specs, [model])]
        resources = [resource for spec in specs for resource in spec.resources]
        extras = {spec.extra for spec in (*specs, all_specs.models[model])}
        if unset_resources := [name for name in resources if _is_unset(name, parameters)]:
            error_message = (
                f"The model {model!r} needs a file that is not set; "
                f"set it with `--params {unset_resources[0]}=FILE`."
            )
        elif _SKIPPABLE_EXTRA in extras and not is_installed(_SKIPPABLE_EXTRA):
            command = get_install_command(_SKIPPABLE_EXTRA)
            unavailable_models[model] = f"{_SKIPPABLE_EXTRA} is not installed; run `{command}`"
            error_message = f"The model {model!r} cannot be trained: {unavailable_models[model]}."
        else:
            models.append(model)
    if not models:
        raise UserError(error_message)
    return models, unavailable_models


def _expand_preset(name: str, all_specs: _AllSpecs, parents: tuple[str, ...]) -> list[str]:
    if name in all_specs.presets and name not in parents:
        return [
            model
            for entry in all_specs.presets[name]
            for model in _expand_preset(entry, all_specs, (*parents, name))
        ]
    if name not in all_specs.models:
        raise UserError(
            f"There is no preset or model {name!r}; the presets are "
            f"{format_names(all_specs.presets)}, and the models are "
            f"{format_names(all_specs.models, max_count=60)}."
        )
    return [name]


def _resolve_dependencies(all_specs: _AllSpecs, models: list[str]) -> list[str]:
    """Return the components that `models` read, each after its own inputs."""
    ordered: dict[str, None] = {}

    def visit_inputs(name: str, spec: ComponentSpec, path: tuple[str, ...]) -> None:
        allowed = all_specs.views
        if name not in all_specs.views:
            allowed = allowed | all_specs.features
        if name in all_specs.models:
            allowed = allowed | all_specs.models
            _validate_model_inputs(all_specs, name)
        for source in spec.inputs:
            if source in path:
                raise UserError(f"The inputs of {format_names(path)} form a cycle; remove one.")
            if source == PASSAGES:
                continue
            if source not in allowed:
                raise UserError(
                    f"{name!r} reads {source!r}, but it can read only {PASSAGES!r}, "
                    f"{format_names(allowed, max_count=60)}; define a custom step under `views` "
                    "or `features`, so that the saved model includes it."
                )
            visit_inputs(source, allowed[source], (*path, source))
            ordered[source] = None

    for model in models:
        visit_inputs(model, all_specs.models[model], ())
    return list(ordered)


def _validate_model_inputs(plan: Plan, name: str) -> None:
    for source in plan.get_source_models(name):
        if plan.get_source_models(source):
            problem = f"{source!r} reads models too, and only two levels are supported"
        elif not plan.models[source].cross_fit:
            problem = f"{source!r} has `cross_fit: false` and so scores only one fold"
        elif plan.models[name].fold_average:
            problem = f"{name!r} has `fold_average: true`"
        else:
            continue
        raise UserError(f"The model {name!r} cannot read {source!r}: {problem}; change either.")


def _is_unset(resource: str, parameters: Mapping[str, Any]) -> bool:
    return resource in parameters and parameters[resource] is None


def _resolve_resources(spec: ComponentSpec, parameters: Mapping[str, Any]) -> ComponentSpec:
    """Return `spec` with the optional resources that are set moved to `resources`."""
    optional = [name for name in spec.optional_resources if not _is_unset(name, parameters)]
    resources = [*spec.resources, *optional]
    return spec.model_copy(update={"resources": resources, "optional_resources": []})
