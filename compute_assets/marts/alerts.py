"""What an operator should hear about."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import duckdb

from compute_assets.text import some
from compute_assets.vocabulary import SEEN, UNKNOWN_COUNTRY

MAX_SILENCE = timedelta(days=2)
WATCHED_FOR = timedelta(days=90)
_FIX = "Check that `daily_schedule` is running, or materialize `snapshot` for today with the assets before it."


@dataclass(frozen=True)
class Alert:
    kind: str
    text: str
    about: str = ""
    """For a fault that lasts, what has it. Its text may change from day to day."""


def staleness(con: duckdb.DuckDBPyConnection, now: datetime) -> str | None:
    """Why the marts are stale, if they are. Publishing a past day, in a backfill or a rebuild, hides nothing."""
    newest = con.execute("SELECT snapshot_date, published_at FROM snapshots ORDER BY 1 DESC LIMIT 1").fetchone()
    if newest is None:
        return f"Nothing has been published. {_FIX}"
    day, published_at = newest
    if max(now - published_at.replace(tzinfo=UTC), now.date() - day) <= MAX_SILENCE:
        return None
    newest_was = f"the newest, {day}, was published on {published_at:%Y-%m-%d}"
    return f"No snapshot for over {MAX_SILENCE.days} days: {newest_was}. {_FIX}"


def missing_providers(con: duckdb.DuckDBPyConnection, now: datetime) -> list[Alert]:
    """The providers that were observed lately, and then not for over two days."""
    query = f"SELECT provider, max(snapshot_date) FROM coverage WHERE region IS NULL AND status IN {SEEN} GROUP BY 1"
    reasons = dict(con.execute(f"SELECT provider, detail {_NEWEST_DAY}").fetchall())
    alerts = []
    for provider, day in sorted(con.execute(query).fetchall()):
        if MAX_SILENCE < now.date() - day <= WATCHED_FOR:
            why = reasons.get(provider) or "The newest snapshot has no pull of it."
            alerts.append(Alert("stale", f"{provider} has not been observed since {day}. {why}", provider))
    return alerts


def not_fresh(con: duckdb.DuckDBPyConnection, now: datetime) -> list[Alert]:
    """What fails the freshness check. When nothing is being published, the providers are not listed one by one."""
    stale = staleness(con, now)
    return [Alert("stale", stale, "snapshots")] if stale else missing_providers(con, now)


def lasting(con: duckdb.DuckDBPyConnection, now: datetime) -> list[Alert]:
    """What is wrong now. A store that a backfill is filling for the first time has nothing wrong with it yet."""
    # Nor has one that holds only the context.
    if not con.execute("FROM internal.manifests LIMIT 1").fetchall():
        return []
    [(published_at,)] = con.execute("SELECT max(published_at) FROM snapshots").fetchall()
    if published_at and now - published_at.replace(tzinfo=UTC) <= MAX_SILENCE and not live_days(con):
        return []
    query = f"SELECT provider, detail {_NEWEST_DAY} AND status IN {SEEN} AND failure IS NOT NULL ORDER BY 1"
    fell_back = con.execute(query).fetchall()
    return not_fresh(con, now) + [Alert("fell_back", f"{name}: {detail}", name) for name, detail in fell_back]


def live_days(con: duckdb.DuckDBPyConnection) -> list[date]:
    """The days that were collected as they happened, and not filled in afterwards."""
    return [day for (day,) in con.execute(_LIVE_DAYS).fetchall()]


def news(con: duckdb.DuckDBPyConnection, day: date) -> list[Alert]:
    """What a day shows that the days before it did not. A store's first day has no news."""
    [(before,)] = con.execute("SELECT max(snapshot_date) FROM snapshots WHERE snapshot_date < ?", [day]).fetchall()
    if before is None:
        return []
    alerts = []
    for provider, regions in con.execute(_LOST_COVERAGE, {"day": day, "before": before}).fetchall():
        alerts.append(Alert("lost_coverage", f"{day}: {provider} is no longer fully observed in {some(regions)}."))
    for provider, regions in con.execute(_NEWLY_FILLED, {"day": day, "before": before}).fetchall():
        text = f"{day}: the API of {provider} no longer shows {some(regions)}, so the archive was read there."
        alerts.append(Alert("fell_back", text))
    for chip, providers in con.execute(_NEW_UNLISTED_CHIPS, {"day": day}).fetchall():
        text = f"{day}: {chip}, which the method does not list, is seen for the first time ({providers})."
        alerts.append(Alert("unlisted_chip", text))
    for country, zones in con.execute(_FIRST_TIER_1, {"day": day}).fetchall():
        text = f"{day}: a tier_1 zone is seen in {country} for the first time ({some(zones)})."
        alerts.append(Alert("first_tier_1", text))
    return alerts


_NEWEST_DAY = "FROM coverage WHERE region IS NULL AND snapshot_date = (SELECT max(snapshot_date) FROM snapshots)"

_LIVE_DAYS = """
SELECT snapshot_date FROM snapshots
WHERE CAST(published_at AS DATE) <= snapshot_date
    OR snapshot_date IN (SELECT snapshot_date FROM coverage WHERE region IS NULL AND source = 'api')
ORDER BY 1
"""

_NEWLY_FILLED = """
SELECT provider, list(region ORDER BY region)
FROM coverage
WHERE snapshot_date = $day AND source = 'archive'
    AND provider IN (SELECT provider FROM coverage WHERE snapshot_date = $day AND region IS NULL AND source = 'api')
    AND (provider, region) IN (
        SELECT (provider, region) FROM coverage
        WHERE snapshot_date = $before AND source = 'api' AND status IN ('observed', 'partial')
    )
GROUP BY 1 ORDER BY 1
"""

# A region that has left an API's complete list has closed. That is the provider's change, and no loss of coverage.
_LOST_COVERAGE = """
WITH now AS (FROM coverage WHERE snapshot_date = $day)
SELECT old.provider, list(old.region ORDER BY old.region)
FROM coverage old
LEFT JOIN now ON now.provider = old.provider AND now.region = old.region
LEFT JOIN now whole ON whole.provider = old.provider AND whole.region IS NULL
WHERE old.snapshot_date = $before AND old.counted AND old.status IN ('observed', 'partial')
    AND CASE
        WHEN now.status IS NOT NULL THEN now.status NOT IN ('observed', old.status)
        ELSE NOT coalesce(old.always_listed AND whole.source = 'api' AND whole.status IN ('observed', 'partial'), false)
    END
GROUP BY 1 ORDER BY 1
"""

_NEW_UNLISTED_CHIPS = """
SELECT accelerator_model, string_agg(DISTINCT provider, ', ' ORDER BY provider)
FROM gpu_counts
WHERE snapshot_date = $day AND tier = 'unclassified' AND accelerator_model != 'unidentified'
    AND accelerator_model NOT IN (SELECT accelerator_model FROM gpu_counts WHERE snapshot_date < $day)
GROUP BY 1 ORDER BY 1
"""

_FIRST_TIER_1 = f"""
SELECT country, list(provider || ' ' || zone_id ORDER BY provider, zone_id)
FROM zone_tiers
WHERE snapshot_date = $day AND tier = 'tier_1' AND country <> '{UNKNOWN_COUNTRY}'
    AND country NOT IN (SELECT country FROM zone_tiers WHERE snapshot_date < $day AND tier = 'tier_1')
GROUP BY 1 ORDER BY 1
"""
