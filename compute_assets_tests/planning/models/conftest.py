import json

import pytest

from compute_assets.planning.models.find import find_model


@pytest.fixture
def read(tmp_path):
    def model(config, as_stored=True, **files):
        (tmp_path / "config.json").write_text(json.dumps(config))
        for name, size in files.items():
            with (tmp_path / f"{name}.safetensors").open("wb") as file:
                file.truncate(size)
        return find_model(tmp_path, as_stored=as_stored)

    return model
