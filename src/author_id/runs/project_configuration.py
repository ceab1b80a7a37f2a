"""The configuration loader from which the project's pipelines are generated."""

from typing import Any, ClassVar

from kedro.framework.project import pipelines

from author_id.configuration import Configuration


class ProjectConfiguration(Configuration):
    """Tracks the latest loader, because Kedro passes no arguments to `register_pipelines`."""

    _latest: ClassVar[Configuration | None] = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        ProjectConfiguration._latest = self
        # This discards the pipelines that were generated from the previous configuration.
        pipelines.configure("author_id.pipeline_registry")

    @classmethod
    def get_latest(cls) -> Configuration:
        """Return the latest loader, or a default one: `kedro registry list` creates none."""
        return Configuration() if cls._latest is None else cls._latest

    def __getitem__(self, key: str) -> dict[str, Any]:
        """Add `plan`, the component specs that the preset needs, to the parameters."""
        section = super().__getitem__(key)
        return {**section, "plan": self.plan.model_dump()} if key == "parameters" else section
