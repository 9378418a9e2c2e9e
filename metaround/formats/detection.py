"""Which format a file is in."""

from collections.abc import Collection

from metaround.errors import MetaroundError, require_choice
from metaround.formats.registry import FORMATS
from metaround.formats.shapes import shapes_of
from metaround.formats.source import Source
from metaround.formats.unread import require_readable


def format_of(file: Source, named: str | None, options: Collection[str]) -> str:
    """The format that the user `named`; else the first to claim the file; else the only that fits.

    `options` are the names of those that the user gave.
    """
    require_readable(file, named)
    if named is not None:
        require_choice(named, FORMATS, "format")
        return named
    detectors = {name: format.detector for name, format in FORMATS.items() if format.detector}
    for name, detector in detectors.items():
        if detector.claims(file, options):
            return name
    fitting = [
        name
        for shape in shapes_of(file, options)
        for name, detector in detectors.items()
        if detector.shape is shape
    ]
    if not fitting:
        raise MetaroundError(
            f"{file.name} is not a problem file that metaround recognises. For a table of people, "
            "give --quotas or --size; for anything else, --format (format= in Python): "
            f"{', '.join(FORMATS)}."
        )
    if len(fitting) > 1:
        raise MetaroundError(
            f"{file.name} does not say which problem it holds. Give --format (format= in Python): "
            f"{', '.join(fitting)}."
        )
    return fitting[0]
