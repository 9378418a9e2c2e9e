"""People and quotas in DataFrames, which are held to what their files would be."""

from collections.abc import Hashable
from typing import Any

from metaround.errors import MetaroundError
from metaround.labels import fold
from metaround.tables.names import is_summary, is_total, is_unknown, words_of
from metaround.tables.people import is_email, is_own_id

FEATURE_TITLES = ("feature", "category")
VALUE_TITLES = ("value", "name", "feature")  # Under "category", a "feature" is a value.


def quota_rows(frame: Any) -> list[tuple[Any, ...]]:
    """Each quota's feature, value, min, max, min_flex and max_flex; a missing flex is NaN."""
    titles = {words_of(str(title)): title for title in frame.columns}
    feature = "category" if "category" in titles else "feature"
    value = next(title for title in VALUE_TITLES if title in titles and title != feature)
    ends = [titles[end if end in titles else f"{end}imum"] for end in ("min", "max")]
    flexes = [titles.get(f"{end} flex", f"{end}_flex") for end in ("min", "max")]
    rows = frame.reindex(columns=[titles[feature], titles[value], *ends, *flexes]).dropna(how="all")
    # A feature may be named once, above its values.
    features = rows[titles[feature]].mask(rows[titles[feature]] == "").ffill()
    return [(name, *row[1:]) for name, row in zip(features, rows.itertuples(False), strict=True)]


def people_rows(frame: Any, features: list[Hashable]) -> Any:
    """`frame` without filler. Totals are refused, and so is an identifier on two rows."""
    unnamed = frame.index.name is None and frame.index.dtype.kind == "i"
    used = {fold(str(feature)) for feature in features}
    free = [j for j, title in enumerate(frame.columns) if fold(str(title)) not in used]
    titles = {j: str(frame.columns[j]) for j in free}
    ids = [j for j in free if is_own_id(titles[j])]
    naming = ids or [j for j in free if is_email(titles[j]) or fold(titles[j]) == "name"]

    nameless = frame.index.to_series().isna().to_numpy()
    if unnamed and naming:
        nameless = frame.iloc[:, naming].isna().all(axis=1).to_numpy()
    idle = (frame.isna() | frame.isin([False, "", "FALSE"])).all(axis=1).to_numpy()
    frame = frame[~(nameless & idle)]

    columns = {titles[j]: frame.iloc[:, j] for j in (naming if unnamed else ids)}
    for title, column in {"the index": frame.index, **columns}.items():
        names = [str(name) for name in column]
        for name in [*filter(is_total, names), *filter(is_summary, names[-1:])]:
            raise MetaroundError(f"{name!r} looks like a row of totals, not a person. Drop it.")
        if title != "the index":
            _require_once(names, title)
    return frame


def _require_once(names: list[str], title: str) -> None:
    seen = set()
    for name in names:
        if fold(name) in seen and not is_unknown(name):
            raise MetaroundError(
                f"{name!r} is twice in the column {title!r}, so one person may be listed twice. "
                "Drop a row; or, if they are two people, that column."
            )
        seen.add(fold(name))
