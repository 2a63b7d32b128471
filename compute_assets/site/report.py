"""The report: one HTML file that holds its data, its scripts and its map. Its sections are in `page/sections/`."""

import itertools
import json

from plotly.offline import get_plotlyjs

from compute_assets.site import content, templates
from compute_assets.site.publication import Publication
from compute_assets.vocabulary import UNKNOWN_COUNTRY


def render(publication: Publication, site: dict[str, object] | None = None) -> str:
    """On a `site` the page has links to the other files, and the charting library is one of them."""
    data = content.page_data(publication)
    world = json.loads((templates.HERE / "geometry" / "world.json").read_text(encoding="utf-8"))
    places = data["countries"]
    shown = {code: place for code, place in places.items() if "zones" in place or "trend" in place}
    data["markers"] = {code: shape["marker"] for code, shape in world["countries"].items() if code in shown}
    data["views"] = world["views"]
    listed = [(code, place) for code, place in places.items() if code != UNKNOWN_COUNTRY or code in shown]
    script = templates.script("state.js", "figures.js", "trends.js", *templates.sections(".js"), "page.js")
    return templates.fill(
        "report.html",
        publication,
        data,
        [script] if site else [get_plotlyjs(), script],
        site=site,
        section_names=templates.sections(".html"),
        world=world,
        figure_number=itertools.count(1).__next__,
        undrawn=[place["name"] for code, place in shown.items() if code not in world["countries"]],
        options=sorted(listed, key=lambda option: option[1]["name"]),
    )
