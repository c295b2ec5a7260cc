"""What a sweep file says of a paper's results."""

from typing import Any

import msgspec


class Published(msgspec.Struct, forbid_unknown_fields=True):
    """Figures from a paper, for the run that has the settings in `where`."""

    where: dict[str, Any]
    figures: dict[str, float]
