"""The report: one HTML file that holds its data, its scripts and its map."""

import itertools
import json
from datetime import date

import duckdb
from plotly.offline import get_plotlyjs

from compute_assets.answers import prices, profile_text
from compute_assets.answers import regional_credits as regional
from compute_assets.answers.estimate_text import clusters_caveat
from compute_assets.answers.notes import superseded_note
from compute_assets.marts.regional import regional_chips
from compute_assets.marts.selection import Selection, resolve_day
from compute_assets.site import content, templates
from compute_assets.site.publication import Publication
from compute_assets.vocabulary import NOT_OBSERVED, UNKNOWN_COUNTRY

_SCRIPTS = (
    *("elements.js", "downloads.js", "state.js", "figures.js", "map.js", "tiers.js", "trend.js", "changes.js"),
    *("profile.js", "prices.js", "context.js", "roofline.js", "page.js"),
)


def latest_page(con: duckdb.DuckDBPyConnection) -> tuple[str, date, str]:
    """The report of the latest snapshot, with its day and id."""
    selection = Selection(con, resolve_day(con, None))
    return render(Publication(selection)), selection.day, selection.snapshot["snapshot_id"]


def render(publication: Publication, site: dict[str, object] | None = None) -> str:
    """On a `site` the page has links to the other files, and the charting library is one of them."""
    selection, data = publication.selection, content.page_data(publication)
    world = json.loads((templates.HERE / "geometry" / "world.json").read_text(encoding="utf-8"))
    places = data["countries"]
    shown = {code: place for code, place in places.items() if "zones" in place or "trend" in place}
    data["markers"] = {code: shape["marker"] for code, shape in world["countries"].items() if code in shown}
    data["views"] = world["views"]
    listed = [(code, place) for code, place in places.items() if code != UNKNOWN_COUNTRY or code in shown]
    return templates.fill(
        "report.html",
        [*([] if site else [get_plotlyjs()]), templates.script(*_SCRIPTS)],
        site=site,
        publication=publication,
        selection=selection,
        coverage=publication.coverage,
        data=data,
        world=world,
        figure_number=itertools.count(1).__next__,
        regional_credits=regional.credit_lines(regional_chips(selection)),
        price_credits=prices.price_credits,
        price_limits=prices.LIMITS,
        clusters_caveat=clusters_caveat(selection.con, selection.day),
        superseded=superseded_note(selection.con) if selection.by_id else [],
        unobserved=sum(place["status"] == NOT_OBSERVED for place in places.values()),
        undrawn=[place["name"] for code, place in shown.items() if code not in world["countries"]],
        options=sorted(listed, key=lambda option: option[1]["name"]),
        tier_chips=_tier_chips(data["accelerators"]),
    )


def _tier_chips(accelerators: list[content.Data]) -> dict[str, dict[str, list[str]]]:
    """By tier, the chips on offer that the method lists there, and those that only the extended tiers put there."""
    return {
        tier: {
            "listed": sorted(chip["accelerator_model"] for chip in accelerators if chip["tier"] == tier),
            "extended": sorted(
                chip["accelerator_model"] for chip in accelerators if chip["extended_tier"] == tier != chip["tier"]
            ),
        }
        for tier in profile_text.TIER_NAMES
    }
