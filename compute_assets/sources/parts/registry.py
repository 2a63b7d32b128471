"""The known parts."""

from compute_assets.sources.parts import (
    azure_archive_prices,
    google_history,
    google_prices,
    google_regions,
    price_lists,
    skypilot_prices,
)

_PARTS = (
    google_regions.PART,
    google_history.PART,
    *price_lists.PARTS,
    google_prices.PART,
    skypilot_prices.PART,
    azure_archive_prices.PART,
)
PARTS = {part.name: part for part in _PARTS}
