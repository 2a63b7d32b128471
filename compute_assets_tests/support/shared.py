"""Real third-party data that lies beside the checkout and is never copied into it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GUARD = ROOT / "compute_assets_tests/support/guard"
SHARED = ROOT.parent / "shared"

NOT_SHARED = "the reference recordings and archives are not beside the checkout"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=NOT_SHARED)
