"""An import's prices: their columns, and each row's price of a whole instance in one currency."""

import math
import re
from typing import Any

from compute_assets.errors import InputError
from compute_assets.tabular.cells import DASHES, Money
from compute_assets.tabular.sheet import Field, Sheet
from compute_assets.tabular.words import fold
from compute_assets.vocabulary import CURRENCY_CODE, Provisioning

_SIGNS = {"\u20ac": "EUR", "\xa3": "GBP", "US$": "USD"}
# Signs that several currencies share.
_SHARED_SIGNS = {
    "$": ("USD", "ARS", "AUD", "CAD", "CLP", "COP", "HKD", "MXN", "NZD", "SGD", "TWD"),
    "\xa5": ("JPY", "CNY"),
}
# A currency's code starts with its country's.
_WITH_OWN_DOLLAR = {code[:2] for code in _SHARED_SIGNS["$"]} - {"US"}
NOT_ON_DEMAND = re.compile(r"\b(spot|preemptible|interruptible|reserved|committed)\b", re.IGNORECASE)
_PROVISIONING_WORDS: dict[Provisioning, str] = {
    "on_demand": "ondemand|payasyougo|payg|hourly",
    "spot": "spot|preemptible|interruptible",
    "reserved_1y": "(reserved|committed)?(1y|1yr|1year|12months?)(reserved|committed|commitment)?",
    "reserved_3y": "(reserved|committed)?(3y|3yrs?|3years?|36months?)(reserved|committed|commitment)?",
}


def _price(money: Money) -> Money | None:
    if money.amount < 0:
        raise InputError(f"{money.amount:g} is negative. Correct it, or leave the cell empty.")
    sign = money.sign if money.sign is None or money.sign in _SHARED_SIGNS else currency_code(money.sign)
    return Money(money.amount, sign) if money.amount else None


def currency_code(text: str) -> str:
    import pycountry

    code = _SIGNS.get(text.upper(), text.upper())
    if not (re.match(CURRENCY_CODE, code) and pycountry.currencies.get(alpha_3=code)):
        raise InputError(f"{text!r} does not name one currency. Write its three-letter code, such as USD or EUR.")
    return code


def _provisioning(text: str) -> Provisioning | None:
    if text in DASHES:
        return None
    for provisioning, pattern in _PROVISIONING_WORDS.items():
        if re.fullmatch(pattern, fold(text)):
            return provisioning
    raise InputError(f"{text!r} does not say what the price is for. Write one of {', '.join(_PROVISIONING_WORDS)}.")


_HOURLY = ("hourly_price", "price_hour", "price_hr", "price_per_hr", "hourly_rate", "cost_per_hour")
_OF_ONE_CHIP = ("price_per_gpu_hour", "price_per_gpu_hr", "price_gpu_hour", "price_gpu_hr")
_TERMS = ("pricing", "pricing_model", "pricing_type", "price_type", "purchase_option")
PRICE_FIELDS = (
    Field("price_per_hour", "money", convert=_price, aliases=_HOURLY),
    Field("price_per_chip_hour", "money", convert=_price, aliases=_OF_ONE_CHIP),
    Field("currency", convert=currency_code, words=dict.fromkeys(DASHES)),
    Field("provisioning", convert=_provisioning, aliases=_TERMS),
)


def settle_prices(sheet: Sheet) -> None:
    """Leave each priced row with a number in `price_per_hour`, a code in `currency`, and its `provisioning`."""
    default = sheet.choices.currency and currency_code(sheet.choices.currency)
    header = sheet.header
    titles = [header.title(places[0]) for name, places in header.places.items() if name.startswith("price_")]
    if default and not titles:
        raise InputError('No column of prices is read. Leave --currency out, or give --column price_per_hour="HEADER".')
    # A header such as `Spot price` speaks for the rows that do not say.
    terms = NOT_ON_DEMAND.search(" ".join(titles).replace("_", " "))
    for line, row in sheet.rows:
        whole, of_chip = row.pop("price_per_hour", None), row.pop("price_per_chip_hour", None)
        stated, provisioning = row.pop("currency", None), row.pop("provisioning", None)
        if whole or of_chip:
            try:
                signs = {money.sign for money in (whole, of_chip) if money and money.sign}
                row["currency"] = _currency(stated, signs, default, row["country"])
                row["price_per_hour"] = _amount(whole, of_chip, row)
                row["provisioning"] = provisioning or _provisioning(terms[0] if terms else "on_demand")
            except InputError as error:
                sheet.refuse(line, None, str(error))


def _amount(whole: Money | None, of_chip: Money | None, row: dict[str, Any]) -> float:
    count = row.get("accelerator_count")
    product: float | None = of_chip.amount * count if of_chip and count else None
    if whole is None:
        if product is None:
            raise InputError("The row has the price of one chip, but no accelerator_count. Give the count.")
        return product
    if product and not math.isclose(whole.amount, product, rel_tol=0.02):
        raise InputError(f"The price is {whole.amount:g}, but that of its {count:g} chips is {product:g}. Correct one.")
    return whole.amount


def _currency(stated: str | None, signs: set[str], default: str | None, country: str) -> str:
    code = stated or min(signs - _SHARED_SIGNS.keys(), default=default)
    if code is None and signs == {"$"} and country not in _WITH_OWN_DOLLAR:
        return "USD"
    if code is None:
        cause = f"{min(signs)} could be several currencies here" if signs else "The row has a price, but no currency"
        raise InputError(f"{cause}. Give its code in a column named currency, or as in --currency USD.")
    for sign in signs:
        if code not in _SHARED_SIGNS.get(sign, (sign,)):
            raise InputError(f"The price is in {sign}, but its currency is {code}. Correct one of them.")
    return code
