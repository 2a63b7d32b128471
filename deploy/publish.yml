# Keeps the dataset and its site alive with no server. Copy it to .github/workflows/, and set it up as docs/publishing.md
# says. It has been checked with actionlint, and its commands run in a test. It has not met GitHub.
name: Publish

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: publish

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pages: read
    outputs:
      written: ${{ steps.upload.outcome == 'success' }}
    env:
      # A private bucket, as s3://bucket/prefix. It holds the raw files, which may not be passed on.
      COMPUTE_ASSETS_STORE: ${{ vars.STORE }}
      COMPUTE_ASSETS_S3_ENDPOINT: ${{ vars.S3_ENDPOINT }}
      COMPUTE_ASSETS_S3_REGION: ${{ vars.S3_REGION }}
      COMPUTE_ASSETS_S3_ACCESS_KEY_ID: ${{ secrets.S3_ACCESS_KEY_ID }}
      COMPUTE_ASSETS_S3_SECRET_ACCESS_KEY: ${{ secrets.S3_SECRET_ACCESS_KEY }}
      WITH_IMPORTS: ${{ vars.WITH_IMPORTS }}
      REQUIRED: ${{ vars.REQUIRE || 'aws,gcp,azure' }}
      # It raises the limit on reading the archives.
      GITHUB_TOKEN: ${{ github.token }}
      DAGSTER_DISABLE_TELEMETRY: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        id: install
        run: make install
      - name: Check that a bucket is set
        id: bucket
        run: |
          if [[ "$COMPUTE_ASSETS_STORE" != s3://* ]]; then
            echo "Set the variable STORE to s3://bucket/prefix. A store on the runner would be lost." >&2
            exit 1
          fi
      - id: pages
        uses: actions/configure-pages@v6
      # GitHub may skip a scheduled run. This goes back to the newest snapshot, and at least a week.
      - name: Fill the days that were missed
        id: missed
        continue-on-error: true
        run: |
          newest=$(.venv/bin/compute-assets snapshots --format csv | tail -n +2 | tail -n 1 | cut -d , -f 1)
          week_ago=$(date -u -d "7 days ago" +%F)
          first=$(printf '%s\n' "${newest:-$week_ago}" "$week_ago" | sort | head -n 1)
          .venv/bin/compute-assets backfill --from "$first" --to "$(date -u -d yesterday +%F)"
      # If a required provider is missing, this publishes what there is and fails. The site is still updated.
      - name: Publish the day
        id: day
        run: .venv/bin/compute-assets run --require "$REQUIRED"
      - name: Publish the context
        id: context
        if: ${{ !cancelled() && steps.pages.outcome == 'success' }}
        continue-on-error: true
        run: .venv/bin/compute-assets context
      - name: Write the site
        id: site
        if: ${{ !cancelled() && steps.pages.outcome == 'success' }}
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
        run: .venv/bin/compute-assets site --out site --base-url "$BASE_URL" ${WITH_IMPORTS:+--with-import "$WITH_IMPORTS"}
      - id: upload
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v5
        with:
          path: site

  # GitHub switches a schedule off after 60 days without activity in the repository. Enabling it starts the count again.
  stay-on:
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - id: enable
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          file=$(basename "${GITHUB_WORKFLOW_REF%%@*}")
          gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/$file/enable"

  deploy:
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.written == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
