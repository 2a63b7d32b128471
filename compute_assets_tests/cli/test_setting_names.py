import re

import pytest

from compute_assets.cli.setting_names import known_settings, unknown_settings
from compute_assets.errors import InputError
from compute_assets.providers.registry import PROVIDERS
from compute_assets_tests.support.shared import ROOT

NAME = r"([A-Z][A-Z0-9_]*[A-Z0-9])\b"
WRITTEN_OUT = re.compile(rf"(?:COMPUTE_ASSETS_|\{{PREFIX\}}|\bPREFIX \+ \"){NAME}")
READ = re.compile(r"(?:[sS]ettings(?:\.load\(\))?|self)\.(?:get|flag|number|url)\(\s*(\"?)(\w+)")
ENDPOINT = re.compile(r"[sS]ettings(?:\.load\(\))?\.endpoint\(\"(\w+)\"")


def settings_in(text):
    """Named in full, or read by a literal or by a constant of the same file."""
    names = {*WRITTEN_OUT.findall(text), *(f"{name.upper()}_ENDPOINT" for name in ENDPOINT.findall(text))}
    for quote, name in READ.findall(text):
        names.update([name] if quote else re.findall(rf'^{name} = "{NAME}"', text, re.MULTILINE))
    return {name for name in names if name.isupper()}


def test_the_search_finds_each_way_to_read_a_setting():
    code = '_K = "AA"\nsettings.url(_K), self.flag("BB"), f"{PREFIX}CC", settings.endpoint("dd"), "COMPUTE_ASSETS_EE"'
    assert settings_in(code) == {"AA", "BB", "CC", "DD_ENDPOINT", "EE"}


def test_every_setting_that_the_code_reads_or_the_manual_names_is_listed():
    known = known_settings()
    paths = [*ROOT.glob("compute_assets/**/*.py"), *ROOT.glob("docs/*.md"), *ROOT.glob("deploy/**/*.y*ml")]
    found = {name: path.name for path in paths for name in settings_in(path.read_text(encoding="utf-8"))}
    found |= {f"{provider.upper()}_ENDPOINT": "registry.py" for provider in PROVIDERS}
    assert {"STORE", "WEBHOOK_URL", "MAX_PAGES"} <= found.keys()
    assert not {name: file for name, file in found.items() if name not in known}, "Add them to cli/setting_names.py."


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("STOER", "STORE"), ("store", "STORE"), ("AZUR_ENDPOINT", "AZURE_ENDPOINT"), ("MAXPAGES", "MAX_PAGES")],
)
def test_a_mistyped_setting_is_refused_unless_the_one_that_was_meant_is_set_too(typed, meant):
    variables = ["HOME", "COMPUTE_ASSETS_BACKOFF", f"COMPUTE_ASSETS_{typed}"]
    with pytest.raises(InputError, match=f"Rename it to COMPUTE_ASSETS_{meant},"):
        unknown_settings(variables)
    [warning] = unknown_settings([*variables, f"COMPUTE_ASSETS_{meant}"])
    assert warning.startswith(f"COMPUTE_ASSETS_{typed} is not") and warning.endswith(f"COMPUTE_ASSETS_{meant}.")


def test_a_command_warns_of_one_in_a_dotenv_file_and_hides_its_value(cli, tmp_path):
    (tmp_path / ".env").write_text("COMPUTE_ASSETS_WEBHOOK=secret\n")
    result = cli("--help")
    assert result.code == 0 and "COMPUTE_ASSETS_WEBHOOK_URL" in result.err and "secret" not in result.err
