"""Split a module's source into top-level definitions, with the names that each one uses."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source, resolve_name

ALL_NAMES = "*"

_WORD = re.compile(r"\w+")
_NAMESPACE_ACCESS = re.compile(r"\bglobals\(\)|\[__name__\]")


@dataclass(frozen=True)
class Reference:
    """A `name` in a `module`: `ALL_NAMES` for all of it, None for the effects of importing it."""

    module: str
    name: str | None


@dataclass(frozen=True)
class Definition:
    """A top-level statement, or one name of a top-level import.

    Attributes:
        source: The text that is hashed.
        bound_name: The name that selects it, or None if it always counts, because executing it
            can have an effect.
        words: Every word in `source`, which is a superset of the global names that it uses.
        references: What it imports.
    """

    source: str
    bound_name: str | None
    words: frozenset[str]
    references: tuple[Reference, ...]


@cache
def parse_definitions(source: bytes, package: str) -> tuple[Definition, ...]:
    """Return the definitions in `source`, whose relative imports start from `package`."""
    text = decode_source(source)
    lines = text.split("\n")
    definitions: list[Definition] = []
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            definitions += [
                Definition(f"{name} = {reference}", name, frozenset(), (reference,))
                for name, reference in _iter_imports(statement, package)
            ]
        elif not _is_inert(statement):
            definitions.append(_parse_statement(statement, lines, package))
    used_words = frozenset().union(*(definition.words for definition in definitions))
    # An import that nothing uses is there for its effects, or re-exports a name.
    effects = [
        Definition("", None, frozenset(), _drop_names(definition.references[0]))
        for definition in definitions
        if definition.bound_name and not definition.words
        if definition.bound_name not in used_words
    ]
    return (*definitions, *effects)


def select_definitions(definitions: tuple[Definition, ...], names: set[str]) -> list[Definition]:
    """Return the definitions that importing the module and using `names` can execute."""
    words, selected = set(names), set[int]()
    while new_indices := {
        index
        for index, definition in enumerate(definitions)
        if index not in selected
        if definition.bound_name is None or definition.bound_name in words or ALL_NAMES in words
    }:
        selected |= new_indices
        words.update(*(definitions[index].words for index in new_indices))
    return [definitions[index] for index in sorted(selected)]


def _parse_statement(statement: ast.stmt, lines: list[str], package: str) -> Definition:
    decorators = getattr(statement, "decorator_list", [])
    first_line = min(node.lineno for node in (statement, *decorators))
    source = "\n".join(lines[first_line - 1 : statement.end_lineno])
    # Matching words is several times faster than visiting every node of the syntax tree.
    words = set(_WORD.findall(source))
    if _NAMESPACE_ACCESS.search(source):
        words.add(ALL_NAMES)
    nodes = ast.walk(statement) if "import" in words else ()
    references = tuple(
        reference
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for _, reference in _iter_imports(node, package)
    )
    is_plain_function = isinstance(statement, ast.FunctionDef) and not decorators
    bound_name = getattr(statement, "name", None) if is_plain_function else None
    return Definition(source, bound_name, frozenset(words), references)


def _iter_imports(
    statement: ast.Import | ast.ImportFrom, package: str
) -> Iterator[tuple[str | None, Reference]]:
    """Yield each name that `statement` binds (None for a wildcard), and what it refers to."""
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            name = alias.asname or alias.name.partition(".")[0]
            yield name, Reference(alias.name, ALL_NAMES)
            if "." in alias.name and not alias.asname:
                yield name, Reference(name, ALL_NAMES)
            continue
        module = resolve_name("." * statement.level + (statement.module or ""), package)
        bound_name = None if alias.name == "*" else alias.asname or alias.name
        yield bound_name, Reference(module, alias.name)


def _drop_names(reference: Reference) -> tuple[Reference, ...]:
    """Return references to the effects of the import; its name may be a submodule."""
    submodule = Reference(f"{reference.module}.{reference.name}", None)
    return Reference(reference.module, None), submodule


def _is_inert(statement: ast.stmt) -> bool:
    """Return whether `statement` is a docstring, `__all__` or an `if TYPE_CHECKING` block."""
    match statement:
        case (
            ast.Expr(value=ast.Constant())
            | ast.Assign(targets=[ast.Name(id="__all__")])
            | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[])
        ):
            return True
    return False
