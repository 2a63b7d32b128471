from compute_assets_tests.support.histories import marts  # noqa: F401
