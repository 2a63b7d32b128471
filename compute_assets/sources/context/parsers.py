"""From each source's file to rows. A file that is not laid out as expected raises Malformed."""

from collections.abc import Mapping

import polars as pl

from compute_assets.reference.country_names import find_country
from compute_assets.sources.archives.files import Malformed, load_json
from compute_assets.text import some
from compute_assets.vocabulary import SECTORS, UNKNOWN_COUNTRY

Headings = Mapping[str, tuple[str, type[pl.DataType]]]
"""Our name for each column, with its heading in the file and its type."""

CLUSTER_HEADINGS: Headings = {
    "name": ("Name", pl.String),
    "country_as_given": ("Country", pl.String),
    "owner": ("Owner", pl.String),
    "sector": ("Sector", pl.String),
    "status": ("Status", pl.String),
    "certainty": ("Certainty", pl.String),
    "chip": ("Chip type (primary)", pl.String),
    "h100_equivalents": ("H100 equivalents", pl.Float64),
    "ops_16_bit": ("16-bit OP/s", pl.Float64),
    "power_mw": ("Power Capacity (MW)", pl.Float64),
    "in_standard_analysis": ("Include in Standard Analysis", pl.String),
    "first_operational_on": ("First Operational Date", pl.Date),
    "superseded_by": ("Superseded by", pl.String),
}
REGION_HEADINGS: Headings = {
    "provider": ("cloud-provider", pl.String),
    "region": ("cloud-region", pl.String),
    "year": ("year", pl.Int64),
    "grid": ("em-zone-id", pl.String),
    "pue": ("power-usage-effectiveness", pl.Float64),
    "wue": ("water-usage-effectiveness", pl.Float64),
    "carbon_free_share": ("provider-cfe-hourly", pl.Float64),
    # Not `grid-carbon-intensity`, which has 782 for Stockholm, nor the market figure, which certificates make 0.
    "grid_gco2_per_kwh": ("grid-carbon-intensity-average-consumption-annual", pl.Float64),
}
POPULATION_HEADINGS: Headings = {
    "country": ("Country Code", pl.String),
    "year": ("Year", pl.Int64),
    "population": ("Value", pl.Float64),
}
CARBON_HEADINGS: Headings = {
    "country": ("iso_code", pl.String),
    "year": ("year", pl.Int64),
    "grid_gco2_per_kwh": ("carbon_intensity", pl.Float64),
}
_PROVIDERS = {"Amazon Web Services": "aws", "Google Cloud": "gcp", "Microsoft Azure": "azure"}


def clusters(content: bytes) -> pl.DataFrame:
    rows = typed(read_csv(content), CLUSTER_HEADINGS).with_row_index("row_number", 1)
    sector = pl.col("sector").str.to_lowercase().str.replace("/", "_")
    rows = rows.with_columns(
        pl.col("name").fill_null(""),
        pl.col("status", "certainty").str.to_lowercase(),
        pl.col(pl.Float64).replace(0, None),
        pl.col("in_standard_analysis").str.to_lowercase().eq_missing("true"),
        pl.when(sector.is_in(SECTORS)).then(sector),
        country=country_codes(rows["country_as_given"]).fill_null(UNKNOWN_COUNTRY),
    )
    counted = rows.filter("in_standard_analysis", pl.col("first_operational_on").is_not_null(), status="existing")
    return _with_figures(rows, counted["h100_equivalents"], "existing cluster of the standard analysis")


def regions(content: bytes) -> pl.DataFrame:
    rows = typed(read_csv(content), REGION_HEADINGS)
    if unknown := set(rows["provider"].drop_nulls()) - _PROVIDERS.keys():
        # A provider may be added. One that is spelled anew would lose all its figures unnoticed.
        if lacking := _PROVIDERS.keys() - set(rows["provider"]):
            raise Malformed(f"has rows of {some(sorted(unknown))}, and none of {some(sorted(lacking))}")
        rows = rows.filter(~pl.col("provider").is_in(unknown))
    rows = rows.with_columns(pl.col("provider").replace(_PROVIDERS)).drop_nulls(["provider", "region", "year"])
    return _with_figures(rows, rows["grid_gco2_per_kwh"], "region with a grid figure")


def carbon(content: bytes) -> pl.DataFrame:
    entries = load_json(content)
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise Malformed("does not hold an entry for each country")
    cells = [(code, entry.get("year"), entry.get("carbon_intensity")) for code, entry in entries.items()]
    texts = [[None if cell is None else str(cell) for cell in row] for row in cells]
    headings = {heading: pl.String for heading, _ in CARBON_HEADINGS.values()}
    return _of_countries(typed(pl.DataFrame(texts, headings, orient="row"), CARBON_HEADINGS), "grid_gco2_per_kwh")


def population(content: bytes) -> pl.DataFrame:
    return _of_countries(typed(read_csv(content), POPULATION_HEADINGS), "population")


def _of_countries(rows: pl.DataFrame, figure: str) -> pl.DataFrame:
    """An aggregate, such as WLD or EUU, has a code that no country has."""
    rows = rows.with_columns(country_codes(rows["country"])).drop_nulls()
    return _with_figures(rows, rows[figure], "country with a year and a figure")


def country_codes(names: pl.Series) -> pl.Series:
    codes = {name: find_country(name) for name in names.drop_nulls().unique()}
    return pl.Series(names.name, [codes.get(name) for name in names], pl.String)


def _with_figures(rows: pl.DataFrame, figures: pl.Series, what: str) -> pl.DataFrame:
    if figures.is_null().all():
        raise Malformed(f"lists no {what}")
    return rows


def read_csv(content: bytes) -> pl.DataFrame:
    if content.lstrip().startswith(b"<"):
        raise Malformed("is a web page, perhaps a proxy's")
    try:
        return pl.read_csv(content, infer_schema=False)
    except pl.exceptions.PolarsError:
        raise Malformed("is not a CSV file" if content.strip() else "is empty") from None


def typed(cells: pl.DataFrame, headings: Headings) -> pl.DataFrame:
    """A blank cell is null. Any other must be of its column's type."""
    if lacking := [repr(heading) for heading, _ in headings.values() if heading not in cells.columns]:
        raise Malformed(f"has no column {some(lacking, 3)}")
    columns = []
    for name, (heading, dtype) in headings.items():
        texts = cells[heading].str.strip_chars().replace("", None)
        values = texts.str.to_date("%Y-%m-%d", strict=False) if dtype == pl.Date else texts.cast(dtype, strict=False)
        unread = values.is_null() | ~values.is_finite() if dtype == pl.Float64 else values.is_null()
        if bad := texts.filter(unread).drop_nulls().to_list():
            kind = "date" if dtype == pl.Date else "number"
            raise Malformed(f"has {bad[0][:40]!r} in the column {heading!r}, which is not a {kind}")
        columns.append(values.alias(name))
    return pl.DataFrame(columns)
