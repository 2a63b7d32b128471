"""The one writer of outputs."""

import io
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from PIL import Image

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.files import write_folder, write_listing, write_output

OUT = Path("out")


def contents():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def picture(form):
    Figure(figsize=(1, 1)).savefig(content := io.BytesIO(), format=form)
    return content.getvalue()


def write(files, **options):
    def build(folder):
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        write_listing(folder / "list.json", {"title": "A list"}, files)

    write_folder(OUT.resolve(), "list.json", build, **options)


@pytest.mark.parametrize("form", ["html", "yaml", "svg", "png", "pdf"])
def test_a_file_replaces_only_its_unchanged_forerunner_and_leaves_nothing_beside_it(form):
    content, path = b"a: 1" if form in ("html", "yaml") else picture(form), Path(f"chart.{form}")
    write_output(path, content)
    path.chmod(0o600)
    write_output(path, content)
    assert os.listdir() == [path.name] and path.stat().st_mode & 0o777 == 0o600  # noqa: PTH208

    for mine in (content, b"", b" " + path.read_bytes(), path.read_bytes() + b"mine"):
        path.write_bytes(mine)
        with pytest.raises(InputError, match=rf"already has chart\.{form}.*--force"):
            write_output(path, content)
        assert contents() == {path.name: mine}
    write_output(path, content, force=True)
    write_output(path, content)


def test_a_picture_is_still_of_its_format():
    for form in ("png", "svg", "pdf"):
        write_output(Path(f"chart.{form}"), picture(form))
    with Image.open("chart.png") as image:
        image.verify()
    ElementTree.parse("chart.svg")
    pdf = Path("chart.pdf").read_bytes()
    *_, offset, end = pdf.split()
    assert end == b"%%EOF" and pdf[int(offset) :].startswith(b"xref")


def test_force_never_replaces_a_folder():
    Path("out/a.html").mkdir(parents=True)
    with pytest.raises(InputError, match="move what is there"):
        write_output(Path("out/a.html"), b"", force=True)
    with pytest.raises(InputError, match="move what is there"):
        write({"a.html": ""}, force=True)


def test_a_folder_keeps_its_mode_and_the_users_files_and_loses_what_is_no_longer_written():
    write({"a": "1", "sub/b": "1", "gone": "1", "edited": "1"})
    OUT.chmod(0o750)
    (OUT / "sub").chmod(0o700)
    for name in ("CNAME", "edited"):
        (OUT / name).write_text("mine")
    write({"a": "2", "sub/b": "2"})
    found = contents()
    del found["out/list.json"]
    assert found == {"out/a": b"2", "out/sub/b": b"2", "out/CNAME": b"mine", "out/edited": b"mine"}
    assert [path.stat().st_mode & 0o777 for path in (OUT, OUT / "sub")] == [0o750, 0o700]


@pytest.mark.parametrize("name", ["sub/b", "list.json"])
def test_an_edit_stops_it_until_it_is_forced(name):
    write({"a": "1", "sub/b": "1"})
    (OUT / name).write_text((OUT / name).read_text().replace("A list", "My list") + " ")
    before = contents()
    with pytest.raises(InputError, match=f"already has {name},"):
        write({"a": "2", "sub/b": "2"})
    assert contents() == before
    write({"a": "2", "sub/b": "2"}, force=True)
    assert (OUT / "sub/b").read_text() == "2"


def test_a_site_of_0_2_0_needs_force_once_and_a_listing_reaches_nothing_outside_its_folder():
    OUT.mkdir()
    for name in ("out/a", "out/private.csv", "outside"):
        Path(name).write_text("1")
    listing = {"made_by": "compute-assets site", "files": ["a", "private.csv", "../outside"]}
    (OUT / "list.json").write_text(json.dumps(listing))
    with pytest.raises(InputError, match="--force"):
        write({"a": "2"})
    write({"a": "2"}, force=True)
    assert contents().keys() == {"out/a", "out/list.json", "outside"}


def test_a_failure_at_the_last_step_leaves_the_earlier_folder(monkeypatch):
    write({"a": "1", "gone": "1"})
    before, rename = contents(), Path.rename

    def fail_at_the_listing(path, target):
        if path.match("new/list.json"):
            raise OSError(28, "No space left on device")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", fail_at_the_listing)
    with pytest.raises(ComputeAssetsError, match="No space left"):
        write({"a": "2", "b": "2"})
    assert contents() == before


def test_what_a_killed_run_left_goes_after_a_day():
    for name in ("killed00", "running0"):
        Path(f".compute-assets-{name}").mkdir()
    os.utime(".compute-assets-killed00", (0, 0))
    write_output(Path("a.html"), b"")
    assert sorted(path.name for path in Path().iterdir()) == [".compute-assets-running0", "a.html"]
