"""Writes the manual's reference pages from the code. `make docs` runs it."""

import inspect
import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import typer
from typer.core import TyperCommand

import compute_assets
from compute_assets import api
from compute_assets.cli.main import build_app
from compute_assets.cli.registry import LISTED
from compute_assets.cli.setting_names import SETTINGS
from compute_assets.collect.limits import Limits
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import columns, description, key, sql_type
from compute_assets.schemas.context import CAPACITY, CONTEXT
from compute_assets.schemas.history import AS_OF, AS_OF_NAMES, HISTORY
from compute_assets.schemas.seeds import SEEDS
from compute_assets.settings import PREFIX

DOCS = Path(__file__).parents[1] / "docs"
MADE = "`make docs` writes this page from the code."

COMMANDS = f"""# Commands and functions

{MADE} `compute-assets COMMAND --help` also gives each option's default.

Answers go to stdout, and notes to stderr. The exit code is 0 when done, 1 on failure, and 2 for wrong input.
Each question is also a [Python function](#python).
"""
CONFIGURATION = f"""# Settings

{MADE} Settings come from the environment, or else from a UTF-8 file `.env` in the working directory.
A command's option wins over both. [Providers](providers.md#credentials) lists the credentials.
"""
OTHER_SETTINGS = f"""## Others

- `{PREFIX}<PROVIDER>_ENDPOINT`: One base URL for that provider's calls. Google's and Azure's sign-in secrets go there
  too. Plain HTTP works only on loopback.
- `GITHUB_TOKEN`: Raises GitHub's limit on git. It needs no permissions, and is sent to GitHub alone.
- `HF_TOKEN`, `HF_ENDPOINT`: The token and the hub for `fit --model owner/name`.
- `DAGSTER_HOME`: A Dagster instance of your own. Default: `<store>/dagster`.
"""
DICTIONARY = f"""# Data dictionary

{MADE} Key columns are in bold, and a null means unknown.
A column that several tables share is explained only at the first. A column is text unless a type is given.
In `marts.duckdb`, `duckdb_columns()` has every column's comment.
"""
LAST_KNOWN = """## As last known

Each macro takes `(day, max_age := 365)`. `observed_on` dates a row's oldest data,
and `from_snapshot` names the snapshot that held it.
"""
# These mean the same in every table, though their wordings differ.
COMMON = {
    "provider", "region", "country", "country_name", "accelerator_model", "accelerator_variant", "tier",
    "extended_tier", "source", "source_ref", "observed_at",
}  # fmt: skip


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def commands():
    group = typer.main.get_command(build_app())
    found = {name: group.commands[name] for name in group.list_commands(None)}
    uses = Counter((label(option), option.help) for command in found.values() for option in command.params)
    shared = {}
    for (flag, text), count in uses.most_common():
        if count > 1:
            shared.setdefault(flag, text)
    usual = [label(option) for option in found["shares"].params]
    parts = [COMMANDS]
    for heading, flags in (("The usual options", usual), ("Other shared options", sorted(shared.keys() - {*usual}))):
        parts += [f"## {heading}\n", "".join(f"- `{flag}`: {shared[flag]}\n" for flag in flags)]
    headings = []
    for name, command in found.items():
        heading, summary = LISTED[name]
        if heading not in headings:
            headings.append(heading)
            parts.append(f"## {heading}\n")
        common = [option for option in command.params if shared.get(label(option)) == option.help]
        takes = shared_in_words(common, found["shares"].params)
        own = "".join(f"- `{label(option)}`: {option.help}\n" for option in command.params if option not in common)
        parts += [f"### {name}\n", f"{summary}{takes}\n", *([own] if own else [])]
    return "\n".join([*parts, functions(found)])


def shared_in_words(common, usual):
    flags, usual = ([option.opts[0] for option in options] for options in (common, usual))
    lacking, more = [flag for flag in usual if flag not in flags], [flag for flag in flags if flag not in usual]
    if len(lacking) > 2:
        return f" Takes {listed(flags)}." if flags else ""
    without = f", without {listed(lacking)}" if lacking else ""
    return f" Takes the usual options{without}" + (f", and also {listed(more)}." if more else ".")


def label(option):
    """An argument's name, or an option's flag with its choices."""
    if option.param_type_name == "argument":
        return option.metavar or option.name.upper()
    usage, _ = option.get_help_record(typer.Context(TyperCommand("any")))
    return " ".join(["/".join([option.opts[0], *option.secondary_opts]), *re.findall(r"[\w-]+(?:\|[\w-]+)+", usage)])


def functions(found):
    """Each function with its positional parameters, and the keywords that are not named after their option."""
    lines = ["## Python\n", "Keywords are named after the options: `--max-age` is `max_age`. The exceptions follow.\n"]
    for name in ["connect", *api.QUESTIONS]:
        parameters = inspect.signature(getattr(compute_assets, name)).parameters.values()
        positional = [
            f"*{parameter.name}" if parameter.kind is parameter.VAR_POSITIONAL else parameter.name
            for parameter in parameters
            if parameter.kind is not parameter.KEYWORD_ONLY
        ]
        options = found[name].params if name in found else []
        renamed = [
            f"`{option.name}` is `{option.opts[0]}`"
            for option in options
            if option.name in {parameter.name for parameter in parameters} - set(positional)
            and option.param_type_name == "option"
            and option.opts[0] != f"--{option.name.replace('_', '-')}"
        ]
        call = f"`compute_assets.{name}({', '.join([*positional, '...'])})`"
        lines.append(f"- {call}: {', '.join(renamed)}" if renamed else f"- {call}")
    return "\n".join(lines) + "\n\nWith `compute_assets.definitions`, these are the whole public interface.\n"


def settings():
    defaults = {name.upper(): f" Default: {value}." for name, value in asdict(Limits()).items()}
    parts = [CONFIGURATION]
    for heading, group in SETTINGS.items():
        lines = (f"- `{PREFIX}{name}`: {text}{defaults.get(name, '')}\n" for name, text in group.items())
        parts += [f"## {heading}\n", "".join(lines)]
    return "\n".join([*parts, OTHER_SETTINGS])


def dictionary():
    parts, said = [DICTIONARY], set()
    seeds = {f"{name}.csv": schema for name, schema in SEEDS.items()}
    groups = {"Tables": SCHEMAS, "History": HISTORY, "The context": CONTEXT | CAPACITY, "Seeds": seeds}
    for heading, schemas in groups.items():
        parts.append(f"## {heading}\n")
        for name, schema in schemas.items():
            meanings = {c: (c.name, c.allowed, "" if c.name in COMMON else c.description) for c in columns(schema)}
            new = [column for column, meaning in meanings.items() if meaning not in said]
            said.update(meanings.values())
            again = ", ".join(marked(column, schema) for column in meanings if column not in new)
            parts += [f"### {name}\n", description(schema) + (f" It has {again}.\n" if again else "\n")]
            parts += ["".join(explained(column, schema, said) for column in new)] if new else []
    macros = (
        f"- `{name}`: `{source}`, with {listed(sorted(names(AS_OF[name]) - names(SCHEMAS[source])))}\n"
        for source, name in AS_OF_NAMES.items()
    )
    return "\n".join([*parts, LAST_KNOWN, "".join(macros)])


def names(schema):
    return {column.name for column in columns(schema)}


def marked(column, schema):
    return f"**`{column.name}`**" if column.name in key(schema) else f"`{column.name}`"


def explained(column, schema, said):
    """A list of values is given once, and not at all if the description has it."""
    is_new = column.allowed not in said and any(value not in column.description for value in column.allowed)
    said.add(column.allowed)
    values = f" One of {listed(column.allowed)}." if is_new else ""
    kind = "" if sql_type(column) == "VARCHAR" else f" ({sql_type(column)})"
    return f"- {marked(column, schema)}{kind}: {column.description}{values}\n"


PAGES = {"commands.md": commands, "configuration.md": settings, "data-dictionary.md": dictionary}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), encoding="utf-8")
