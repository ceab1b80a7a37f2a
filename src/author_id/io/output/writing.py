"""Write the outputs of a command. A location of None is standard output."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from typing import BinaryIO

from author_id.errors import UserError, format_names
from author_id.io.output.formats import OutputFormat, OutputKind, Tables
from author_id.utils.file_record import reject_overwrite
from author_id.utils.files import open_atomic
from author_id.utils.filesystems import get_filesystem

# In an output directory, the SHA-256 of each file that `write_directory` wrote, by name.
_CHECKSUMS_NAME = ".checksums.json"


def write_table(location: str | None, tables: Tables, escape: bool = True) -> None:
    """Write `tables` as one table, in the format of the suffix; see `format_csv` for `escape`."""
    with _open_output(location) as stream:
        OutputFormat.from_location(location).write_tables(tables, stream, escape)


def write_text(location: str | None, text: str, kind: OutputKind) -> None:
    """Write `text`, which is in the default format of `kind`."""
    with _open_output(location) as stream:
        OutputFormat.from_location(location, kind).write_text([text], stream)


def write_directory(directory: str, files: Mapping[str, str]) -> None:
    """Replace the files that the last call wrote to `directory` with `files`, by name.

    Raises:
        UserError: If that would replace or delete a file with any other content.
    """
    filesystem, path = get_filesystem(directory)
    mapper, prefix = filesystem.get_mapper(path), f"{directory.rstrip('/')}/"
    checksums = {name: sha256(text.encode()).hexdigest() for name, text in files.items()}
    try:
        recorded = dict(json.loads(mapper[_CHECKSUMS_NAME]))
    except KeyError, ValueError, TypeError:
        recorded = {}
    # A recorded name must not lead out of the directory.
    names = [name for name in checksums | recorded if name in mapper and ".." not in name]
    for name in names:
        reject_overwrite(prefix + name)
    if foreign_names := [
        name
        for name in names
        if sha256(mapper[name]).hexdigest() not in (recorded.get(name), checksums.get(name))
    ]:
        raise UserError(
            f"{directory} contains {format_names(foreign_names)}, which this command did not write "
            "or which changed since; move them, or choose another directory."
        )
    # Every file is complete before the first is replaced, and the checksums are replaced last.
    with ExitStack() as stack:
        for name, text in {_CHECKSUMS_NAME: json.dumps(checksums), **files}.items():
            OutputFormat().write_text([text], stack.enter_context(open_atomic(prefix + name)))
        for name in set(names) - set(files):
            del mapper[name]


@contextmanager
def _open_output(location: str | None) -> Iterator[BinaryIO]:
    if location is None:
        yield sys.stdout.buffer
        return
    with open_atomic(location) as stream:
        yield stream
        # Only now has a streaming reader opened every input.
        reject_overwrite(location)
