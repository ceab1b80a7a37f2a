"""Options that several commands share."""

from typing import TYPE_CHECKING, Any

import click

from author_id.errors import UserError
from author_id.utils.files import record_output

if TYPE_CHECKING:
    from author_id.io.output.writing import OutputKind

POSITIVE_INTEGER = click.IntRange(min=1)


def make_output_option(name: str, kind: OutputKind, description: str) -> Any:
    """Return an option for an output file, which is validated before the command does any work."""

    def declare_location(context: click.Context, _: click.Parameter, location: str | None) -> Any:
        if location:
            from author_id.io.output.writing import parse_suffixes

            record_output(location)
            parse_suffixes(location, kind)
        return location or None

    metavar = {"page": "FILE.html", "json": "FILE.json"}.get(kind, "FILE")
    return click.option(name, metavar=metavar, callback=declare_location, help=description)


def _parse_params(context: click.Context, _: click.Parameter, assignments: tuple[str, ...]) -> Any:
    if not assignments:
        return {}
    from omegaconf import OmegaConf

    for item in assignments:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} is not NAME=VALUE.")
    return OmegaConf.to_container(OmegaConf.from_dotlist(list(assignments)))


env = click.option("--env", help="An environment's name, or a directory with a parameters.yml.")
params = click.option(
    "--set",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_params,
    help="Set a parameter, such as input.label=author. May be repeated.",
)
encoding = click.option("--encoding", help="The input's encoding, overriding detection.")
data_dir = click.option(
    "--data-dir", metavar="DIR", help="The directory of runs.  [default: the parameter data_dir]"
)
model = click.option("--model", metavar="PATH", help="A saved model.  [default: the latest run's]")
run = click.option("--run", metavar="ID", help="A run's id or tag.  [default: latest]")
trust = click.option(
    "--trust",
    multiple=True,
    metavar="CLASS",
    help="Let the model load this class or function; CLASS@DIGEST also accepts changed code.",
)
text = click.option("--text", "texts", multiple=True, help="A text, instead of INPUT.")
group_by = click.option(
    "--group-by",
    metavar="COLUMN",
    help="Judge texts together that share a value in this column, or else a subdirectory.",
)


def model_selection(command: Any) -> Any:
    """Add the options that `inputs.load_selected_model` takes."""
    return data_dir(model(run(env(trust(command)))))


def merge_options(
    params: dict[str, Any], encoding: str | None, group_by: str | None = None, **overrides: Any
) -> dict[str, Any]:
    """Return `params` from `--set`, updated with the other arguments that are set."""
    merged = params | {name: value for name, value in overrides.items() if value is not None}
    for name, value in {"encoding": encoding, "group_by": group_by}.items():
        if value:
            merged["input"] = {**merged.get("input", {}), name: value}
    return merged


def get_input_parameters(params: dict[str, Any]) -> dict[str, Any]:
    """Return the `input` section of `params`, for a command that takes no other parameter."""
    if invalid_names := set(params) - {"input"}:
        raise UserError(f"`{invalid_names.pop()}` cannot be set; here --set takes only input.NAME.")
    return params.get("input", {})
