"""What the figures say, as sentences."""

from compute_assets.answers.estimate_text import rounded, share, years
from compute_assets.answers.price_rows import more_or_less
from compute_assets.marts.context import GRID
from compute_assets.planning.money import money
from compute_assets.site import words
from compute_assets.site.publication import Publication
from compute_assets.text import plural


def price(publication: Publication, code: str) -> str | None:
    offers = []
    for row in publication.cheapest.filter(country=code).to_dicts():
        stock = "" if row["availability"] == "available" else f"; {row['availability'].replace('_', ' ')}"
        chip = f"{row['accelerator_model']} {row['accelerator_variant']}".strip()
        offers.append(
            f"{money(row['price_per_chip_hour'], row['currency'])} ({chip} at "
            f"{words.provider_name(row['provider'])}, as of {words.long_date(row['observed_on'])}{stock})"
        )
    said = [f"The lowest known list price for an hour of a Tier 1 chip is {', or '.join(offers)}."] if offers else []
    for row in publication.premiums.filter(country=code).to_dicts():
        dates = " to ".join(dict.fromkeys(words.long_date(row[name]) for name in ("observed_from", "observed_to")))
        said.append(
            f"The same machines cost {more_or_less(row['price_premium'])} ({plural(row['pair_count'], 'machine type')} "
            f"at {words.provider_names(set(row['providers'].split(',')))}, as of {dates})."
        )
    return " ".join(said) or None


def clusters(publication: Publication, code: str) -> str | None:
    if publication.capacity is None:
        return None
    for row in publication.capacity.filter(country=code).to_dicts():
        known = f"Epoch AI knows of {plural(row['clusters'], 'GPU cluster')} here, in and outside clouds"
        if not row["h100_equivalents"]:
            return f"{known}, of unknown size."
        whole = f"{share(row['h100_share'])} of the world's known total"
        size = f"{rounded(row['h100_equivalents'])} H100 chips, or {whole}"
        at_least = " at least" if row["clusters_without_h100_equivalents"] else ""
        return f"{known}. By its estimate that equals{at_least} {size}."
    return "Epoch AI knows of no GPU cluster here, which does not mean that there is none."


def energy(publication: Publication, code: str) -> str | None:
    for row in publication.energy.filter(country=code).to_dicts():
        zones = row["zones_with_region_grid"] + row["zones_with_country_grid"]
        return (
            f"The grid behind its Tier 1 zones emits an estimated {rounded(row[f'tier_1_{GRID}'])} g CO2e a kWh "
            f"({years(row['grid_years'])}; mean of {plural(zones, 'zone')} with a figure)."
        )
    return None
