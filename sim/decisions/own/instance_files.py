"""A folder with one instance in each file, divided into training, validation and test files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cluster.parcel import Parcel
from data import InputError, random_seed

SPLITS = ("train", "validation", "test")
HELD_OUT_SHARE = 0.2  # of the files, for each of validation and test
_OTHER_NAMES = {"training": "train", "val": "validation", "valid": "validation", "testing": "test"}
_NOTES = ("readme", "notes", "license", "licence")
_NO_INSTANCES = (*_NOTES, "thumbs", "desktop", "__pycache__", "__macosx")


@dataclass(frozen=True)
class InstanceFiles:
    folder: Path  # as an absolute path
    names: Mapping[str, Sequence[str]]  # of each split's files, relative to the folder
    parcel: Parcel

    @classmethod
    def read(cls, folder: Path, for_training: bool) -> Self:
        """The folders `train`, `validation` and `test` in it are the splits.

        Without them, training divides the files by their names, whatever the seed, and an
        evaluation tests on them all.
        """
        if not folder.is_dir():
            raise InputError(f"{folder} is no folder; it should have a file for each instance")
        names = _listed_splits(folder)
        if not any(names.values()):
            names = _divided(_files_in(folder, folder), for_training)
        elif for_training and not names["validation"]:
            names["validation"], names["train"] = _held_out(names["train"])
        for split in SPLITS if for_training else ("test",):
            if not names[split]:
                raise InputError(
                    f"{folder} has no instances for {split}. Put files in {folder / split}, or at "
                    f"least three in {folder} itself, with no folders"
                )
        files = [folder / name for split in SPLITS for name in names[split]]
        return cls(folder.resolve(), names, Parcel(files))

    def of(self, split: str) -> Sequence[str]:
        """An evaluation may have only test files, on which the simulator is then tried out too."""
        return self.names.get(split) or self.names["train"] or self.names["test"]

    def path(self, name: str) -> Path:
        """On this node."""
        return self.parcel.local((self.folder / name).resolve())


def instance_paths(folder: Path) -> list[Path]:
    """All files that may be instances."""
    names = [name for each in _listed_splits(folder).values() for name in each]
    return [folder / name for name in names or _files_in(folder, folder)]


def _listed_splits(folder: Path) -> dict[str, list[str]]:
    inner = dict[str, Path]()
    for each in sorted(folder.glob("*")):
        if each.is_dir() and _may_be_instance(each):
            split = _OTHER_NAMES.get(each.name.lower(), each.name.lower())
            if inner.setdefault(split, each) != each:
                raise InputError(f"{inner[split]} and {each} are both for {split}; keep one")
    if unknown := sorted(inner.keys() - set(SPLITS)):
        raise InputError(
            f"{inner[unknown[0]]} is no split; the folders in {folder} must be called train, "
            "validation and test"
        )
    if inner and (loose := _files_in(folder, folder)):
        raise InputError(
            f"{folder / loose[0]} is in no split; move it into one, or out of {folder}"
        )
    return {split: _files_in(inner[split], folder) if split in inner else [] for split in SPLITS}


def _files_in(inner: Path, folder: Path) -> list[str]:
    files = (each for each in inner.glob("*") if each.is_file() and _may_be_instance(each))
    return sorted(file.relative_to(folder).as_posix() for file in files)


def _may_be_instance(path: Path) -> bool:
    """Not a note, nor what an operating system or an editor leaves in a folder."""
    is_hidden = path.name.startswith((".", "~$")) or path.name.endswith("~")
    return not is_hidden and path.stem.lower() not in _NO_INSTANCES


def _divided(names: list[str], for_training: bool) -> dict[str, list[str]]:
    if not for_training:
        return {"train": [], "validation": [], "test": names}
    test, others = _held_out(names)
    validation, train = _held_out(others, count=len(test))
    return {"train": train, "validation": validation, "test": test}


def _held_out(names: list[str], count: int | None = None) -> tuple[list[str], list[str]]:
    """Some of the names, and the rest. A hash decides, since names often sort by size."""
    shuffled = sorted(names, key=lambda name: random_seed(0, "split", name))
    count = count or max(1, round(HELD_OUT_SHARE * len(names)))
    return sorted(shuffled[:count]), sorted(shuffled[count:])
