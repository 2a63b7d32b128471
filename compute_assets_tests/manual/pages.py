"""The manual's pages, and the examples in them.

- In a `console` block, each `$` line is a command, and the lines below it are what it prints. `...` stands for what
  is cut, as a line or inside one. `ID` stands for an id, and in a command for the last one printed.
- A `python` or `sql` block is run, and a `text` block straight after it is what it prints.
- A comment before a block says `file: NAME` to save it as that file, or `not run: REASON`.
"""

import difflib
import re
from dataclasses import dataclass

from compute_assets_tests.support.shared import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CUT = "..."
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>file|not run): (?P<note>[^\n]+) -->\n)?```(?P<language>\w+)\n(?P<body>.*?)^```\n", re.S | re.M
)
COMMAND = re.compile(r"^\$ (?P<code>.+)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)
PRINTED = re.compile(r"\n```text\n(?P<shown>.*?)^```\n", re.S | re.M)


@dataclass
class Example:
    kind: str
    code: str
    shown: slice | None = None
    """Where the page has its output."""
    name: str | None = None


def examples(text):
    for block in BLOCK.finditer(text):
        language, body = block["language"], block["body"]
        if block["mark"] == "file":
            yield Example("file", body, name=block["note"])
        elif block["mark"] or language == "text":
            continue
        elif language == "console":
            assert body.startswith("$ "), body
            for command in COMMAND.finditer(text, *block.span("body")):
                yield Example("command", command["code"], slice(*command.span("shown")))
        else:
            assert language in ("python", "sql"), f"Make this a console block, or say why it is not run:\n{body}"
            printed = PRINTED.match(text, block.end())
            yield Example(language, body, printed and slice(*printed.span("shown")))


def pattern(line):
    return ".*".join(map(re.escape, line.split(CUT)))


def matches(shown, printed):
    lines = (r"(?:.*\n)*?" if line == CUT else pattern(line) + "\n" for line in shown.splitlines())
    return bool(re.fullmatch("".join(lines), printed))


def rewritten(shown, printed):
    """What was printed. If the page cuts it, only the lines most like those shown are kept."""
    if CUT not in shown:
        return printed
    lines, kept, start = printed.splitlines(), [], 0
    for old in (line for line in shown.splitlines() if line != CUT):
        if start == len(lines):
            break
        same = [place for place in range(start, len(lines)) if re.fullmatch(pattern(old), lines[place])]
        place = same[0] if same else max(range(start, len(lines)), key=lambda place: likeness(old, lines[place]))
        kept += [*([CUT] if place > start else []), old if same else lines[place]]
        start = place + 1
    return "".join(f"{line}\n" for line in [*kept, *([CUT] if start < len(lines) else [])])


def likeness(old, new):
    return difflib.SequenceMatcher(None, old.split(), new.split()).ratio()
