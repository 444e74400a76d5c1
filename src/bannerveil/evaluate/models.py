"""Scanners for an evaluation that was given none: trained once for each corpus, and kept."""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

from bannerveil.core.errors import Notice
from bannerveil.corpus.record import Record


def is_models(path: Path) -> bool:
    from bannerveil.learned.store import MANIFEST

    return (path / MANIFEST).is_file()


def trained(
    records: Sequence[Record], folder: Path, with_unseen: bool, notice: Notice
) -> tuple[Path, Path | None]:
    """The folder of the models to query, and that of the models from another seed."""
    digest = hashlib.sha256()
    for record in records:
        digest.update(ascii((record.banner.data, record.identity, record.group)).encode())
    models, unseen = (folder / f"{name}-{digest.hexdigest()[:8]}" for name in ("models", "unseen"))
    _train(records, models, notice, seed=0)
    if with_unseen:
        _train(records, unseen, notice, seed=1)
    return models, unseen if with_unseen else None


def _train(records: Sequence[Record], folder: Path, notice: Notice, seed: int) -> None:
    if not is_models(folder):
        from bannerveil.learned.suite import Settings, train_suite

        notice(f"training scanners into {folder}")
        # The second set serves only the tables that are at vendor level.
        has_vendors = len({record.identity.vendor for record in records} - {None}) > 1
        settings = Settings(seed=seed, levels=["vendor"] if seed and has_vendors else None)
        train_suite(records, folder, settings, progress=sys.stderr.isatty(), notice=notice)
