"""Options that several commands share."""

from typing import Any

import click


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
run = click.option(
    "--run", metavar="ID", help="A run from `author-id runs list`.  [default: latest]"
)
trust = click.option(
    "--trust",
    multiple=True,
    metavar="CLASS",
    help="Allow the model to load this class, which is not on the allowlist.",
)
text = click.option("--text", "texts", multiple=True, help="A text, instead of INPUT.")


def merge_options(params: dict[str, Any], encoding: str | None, **overrides: Any) -> dict[str, Any]:
    """Return `params` from `--set`, updated with `encoding` and the `overrides` that are set."""
    merged = params | {name: value for name, value in overrides.items() if value is not None}
    if encoding:
        merged["input"] = {**merged.get("input", {}), "encoding": encoding}
    return merged
