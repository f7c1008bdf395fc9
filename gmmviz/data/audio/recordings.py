"""Sound files, and folders of them with a subfolder for each speaker, as tables of MFCC frames."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gmmviz.data.audio.mfcc import COLUMNS, RATE, Recording, analyse, library
from gmmviz.data.table import Cells, Column, Table
from gmmviz.errors import InputError
from gmmviz.language import _, joined

Progress = Callable[[float], None] | None

SPEAKER, RECORDING = "speaker", "recording"
READABLE = (".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph")
# These are recordings too, so they are named as unusable rather than passed over.
UNREADABLE = (".m4a", ".aac", ".wma", ".amr", ".webm", ".3gp")

MOST_MINUTES, MOST_SAMPLES, HIGHEST_RATE = 60, 350_000_000, 384_000
SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
MOST_FILES, MOST_FRAMES = 200_000, 5_000_000


@dataclass(frozen=True, eq=False)
class Heard:
    """What came of one file: its frames, or why it has none."""

    name: str  # its path within the folder, with forward slashes
    recording: Recording | None
    problem: str = ""


def is_audio(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in READABLE + UNREADABLE


def is_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises for a name that is too long)


def read_recording(path: str | os.PathLike[str]) -> Recording:
    (heard,) = hear([Path(path)], Path(path).parent)
    if heard.recording is None:
        raise InputError(_("Cannot use {path}: it is {problem}.").format(path=path, problem=heard.problem))
    return heard.recording


def read_folder(path: str | os.PathLike[str], progress: Progress = None) -> Table:
    """A row for each frame: 13 MFCCs, the speaker and the recording. An exception from `progress` cancels."""
    folder = Path(path)
    found, others = find_recordings(folder)
    notes = [
        _("Left out {name}: it is in no speaker's subfolder.").format(name=_name(file, folder))
        for file in found
        if file.parent == folder
    ]
    files = [file for file in found if file.parent != folder]
    subfolders = sorted({_name(file, folder).partition("/")[0] for file in files})
    if subfolders and {name.casefold() for name in subfolders} <= SPLITS:
        message = _("{folder} holds {names}, which are not speakers. Choose one of them.")
        raise InputError(message.format(folder=folder, names=_(" and ").join(subfolders)))
    used: list[tuple[str, str, Recording]] = []
    frames = 0
    for heard in hear(files, folder, progress):
        if heard.recording is None:
            notes.append(_("Left out {name}: it is {problem}.").format(name=heard.name, problem=heard.problem))
            continue
        used.append((heard.name.partition("/")[0], heard.name, heard.recording))
        if (frames := frames + len(heard.recording.frames)) > MOST_FRAMES:
            message = _("{folder} holds more than {most:,} frames (about 14 hours). Use fewer recordings.")
            raise InputError(message.format(folder=folder, most=MOST_FRAMES))
    if not used:
        message = _("{folder} has no usable recordings. It needs a subfolder of them for each speaker.")
        raise InputError(joined([message.format(folder=folder), *notes[-1:]]))
    unheard = {_name(file, folder).partition("/")[0] for file in files} - {each[0] for each in used}
    notes += [
        _("Left out the speaker {name}, who has no usable recording.").format(name=speaker)
        for speaker in sorted(unheard)
    ]
    if others:
        message = _("Files passed over as not recordings: {count:,}, such as {name}.")
        notes.append(message.format(count=len(others), name=_name(others[0], folder)))
    return replace(frames_table(used), name=folder.resolve().name, source=folder, notes=tuple(notes))


def frames_table(recordings: Sequence[tuple[str, str, Recording]]) -> Table:
    """From each recording's speaker, name and frames."""
    speakers, names, heard = zip(*recordings, strict=True)
    lengths = [len(recording.frames) for recording in heard]

    def repeated(texts: Sequence[str]) -> Cells:
        cells = Cells.of(texts)
        return Cells(cells.texts, cells.codes.repeat(lengths))

    table = Table.from_array(np.vstack([recording.frames for recording in heard]), COLUMNS)
    table = table.with_column(Column(SPEAKER, "label", None, repeated(speakers)))
    return table.with_column(Column(RECORDING, "id", None, repeated(names)))


def find_recordings(folder: Path) -> tuple[list[Path], list[Path]]:
    """The recordings at any depth, and the other files, both in order. Hidden ones are not listed."""

    def refuse(error: OSError) -> None:
        message = _("Cannot read the folder {path}: {reason}.")
        raise InputError(message.format(path=error.filename, reason=(error.strerror or str(error)).lower()))

    files: list[Path] = []
    visited: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # a link has led back to it
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        if len(files) + len(visited) > MOST_FILES:
            message = _("{folder} holds more than {most:,} files. Choose the folder of recordings itself.")
            raise InputError(message.format(folder=folder, most=MOST_FILES))
    return [file for file in files if is_audio(file)], [file for file in files if not is_audio(file)]


def hear(files: Sequence[Path], folder: Path, progress: Progress = None) -> Iterator[Heard]:
    """Each file in turn. One that cannot be used does not stop the rest."""
    # A missing extra is no fault of any one file, so it must show before the first.
    library("soundfile")
    library("kaldi_native_fbank")
    for count, file in enumerate(files, start=1):
        try:
            heard = Heard(_name(file, folder), _read(file))
        except InputError as error:
            heard = Heard(_name(file, folder), None, error.args[0])
        yield heard
        if progress is not None:
            progress(count / len(files))


def _name(file: Path, folder: Path) -> str:
    """A file's name need not be valid text, but what is saved and shown must be."""
    return os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace")


def _read(file: Path) -> Recording:
    soundfile = library("soundfile")
    if file.suffix.lower() in UNREADABLE:
        message = _("in a format that gmmviz cannot read ({suffix}; convert it to WAV or FLAC)")
        raise InputError(message.format(suffix=file.suffix))
    try:
        if not file.is_file():
            raise InputError(_("not a file") if file.exists() else _("not there"))
        with file.open("rb") as stream, soundfile.SoundFile(stream) as sound:
            rate = sound.samplerate
            _check_size(sound.frames, sound.channels, rate)
            channels = sound.read(sound.frames, dtype="float32", always_2d=True).T
    except OSError as error:
        raise InputError(_("unreadable ({reason})").format(reason=(error.strerror or str(error)).lower())) from error
    except soundfile.SoundFileError as error:
        raise InputError(_("damaged, or not a sound file")) from error
    # Mixing the channels would cancel some frequencies wherever they are out of step, so the loudest is taken.
    with np.errstate(all="ignore"):
        loudest = np.argmax([channel.var() for channel in channels]) if channels.size else 0
    return analyse(channels[loudest], rate)


def _check_size(length: int, channels: int, rate: int) -> None:
    if not RATE <= rate <= HIGHEST_RATE:
        message = _("sampled at {rate:,} Hz, where gmmviz takes {lowest:,} to {highest:,}")
        raise InputError(message.format(rate=rate, lowest=RATE, highest=HIGHEST_RATE))
    if length > MOST_MINUTES * 60 * rate or length * channels > MOST_SAMPLES:
        message = _("too long (over {minutes} minutes or {samples:,} samples; cut it into pieces)")
        raise InputError(message.format(minutes=MOST_MINUTES, samples=MOST_SAMPLES))
