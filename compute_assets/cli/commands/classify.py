"""`classify`: what the seeds make of one name."""

from typing import Annotated

import typer

from compute_assets.cli.options import FormatOption
from compute_assets.cli.output import Format, note, print_rows
from compute_assets.errors import InputError
from compute_assets.reference.names import provider_id
from compute_assets.settings import Settings
from compute_assets.text import did_you_mean
from compute_assets.vocabulary import UNIDENTIFIED

commands = typer.Typer()


@commands.command()
def classify(
    provider: Annotated[str, typer.Argument(metavar="PROVIDER", help="A built-in provider's id, or any other name.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="A chip's spelling, an instance type or a family.")],
    form: FormatOption = Format.TABLE,
) -> None:
    """Show the chip and the tiers that a provider's spelling gets."""
    import polars as pl

    from compute_assets.answers.notes import overridden
    from compute_assets.reference.seeds import load_seeds
    from compute_assets.transforms.chips import Classifier
    from compute_assets.transforms.tiers import chip_tiers

    if not provider.strip() or not name.strip():
        raise InputError("Give a provider and a name, as in: compute-assets classify aws A10G")
    provider = "*" if provider.strip() == "*" else provider_id(provider)
    seeds = load_seeds(Settings.load().seeds)
    known = {*seeds["providers"]["provider"], *seeds["accelerator_names"]["provider"]}
    if provider not in known.union(seeds["instance_families"]["provider"]):
        note(f"The seeds have no rows for {provider}, so only general spellings apply.{did_you_mean(provider, known)}")

    classifier = Classifier(
        seeds["accelerator_names"], seeds["instance_families"], seeds["specifications"], seeds["tiers"]
    )
    chip = classifier.identify_name(provider, name.strip())
    schema = {"accelerator_model": pl.String, "accelerator_variant": pl.String, "accelerator_count": pl.Float64}
    row = chip_tiers(pl.DataFrame([tuple(chip)], schema, orient="row"), seeds["tiers"], seeds["extended_tiers"])
    print_rows(
        row.select("accelerator_model", "tier", "extended_tier", "accelerator_variant", "accelerator_count"), form
    )
    if seeds.overridden:
        note(overridden(seeds.overridden))
    if chip.model == UNIDENTIFIED:
        note(
            "No seed row ties this name to a chip. If you know the chip, add a row to accelerator_names.csv or "
            "instance_families.csv in the folder that COMPUTE_ASSETS_SEEDS names."
        )
