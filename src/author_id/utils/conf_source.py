"""Locate the configuration directory. This module has no slow imports."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def find_conf_source() -> Path:
    """Return `./conf` if the current directory is a project, else the package's configuration."""
    if Path("conf/base/parameters_input.yml").exists():
        return Path("conf").resolve()
    return find_packaged_conf()


def find_packaged_conf() -> Path:
    """Return the configuration in the wheel, or in the checkout of an editable install."""
    packaged_conf = _PACKAGE_DIRECTORY / "conf"
    return packaged_conf if packaged_conf.is_dir() else _PACKAGE_DIRECTORY.parents[1] / "conf"
