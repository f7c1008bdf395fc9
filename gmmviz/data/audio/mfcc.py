"""Sound to frames of 13 mel-frequency cepstral coefficients, whatever its volume, sample rate and silences."""

import importlib
import math
from dataclasses import dataclass
from fractions import Fraction
from types import ModuleType

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gmmviz.arrays import Booleans, Floats
from gmmviz.errors import InputError
from gmmviz.language import _

# Every recording is brought to the telephone band. In a wider one, its equipment would name the speaker.
RATE = 8000
FRAME_MS, SHIFT_MS, PRE_EMPHASIS, MEL_BANDS = 25, 10, 0.97, 40
COLUMNS = tuple(f"mfcc{number}" for number in range(13))
# Frames this far below the loudest are silence.
RANGE_DB = 50
# mfcc0 is a frame's energy against the loudest within this many frames, so long and short recordings compare.
NEARBY = 75
# What a classes file records, since its mixtures fit no frames but these.
SETTINGS = {
    "rate": RATE,
    "frame_ms": FRAME_MS,
    "shift_ms": SHIFT_MS,
    "pre_emphasis": PRE_EMPHASIS,
    "mel_bands": MEL_BANDS,
    "coefficients": len(COLUMNS),
    "range_db": RANGE_DB,
    "nearby_frames": NEARBY,
}

# A stretch of this many frames, this steady and this far below the loudest, is background noise.
BACKGROUND_FRAMES, STEADY_DB, BACKGROUND_DB = 20, 5, 15
SHORTEST_SECONDS, FEWEST_FRAMES = 0.1, 4
# As shares of full scale: the span of 16-bit dither, and the most that steady hiss reaches.
SILENT_SPAN, HISS_SPAN = 4 / 32768, 0.01
_DB_PER_LOG = 10 / math.log(10)


@dataclass(frozen=True, eq=False)
class Recording:
    frames: Floats  # (T, 13), with silence left out
    times: Floats  # (T,), the middle of each frame in seconds
    seconds: float


def library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError) as error:  # soundfile raises OSError where libsndfile is missing
        message = _(
            "Recordings need gmmviz's audio extra, and {name} could not be loaded. "
            'In the project\'s folder, run: pip install ".[audio]"'
        )
        raise InputError(message.format(name=name)) from error


def analyse(samples: Floats, rate: int) -> Recording:
    """The frames of one channel, scaled so that full volume is 1. An InputError's message continues "It is ..."."""
    seconds = len(samples) / rate
    if seconds < SHORTEST_SECONDS:
        message = _("too short ({seconds:.3f} s, where the least is {least} s)")
        raise InputError(message.format(seconds=seconds, least=SHORTEST_SECONDS))
    span = float(samples.max()) - float(samples.min())
    if not math.isfinite(span):
        raise InputError(_("damaged (some samples are not numbers)"))
    if span <= SILENT_SPAN:
        raise InputError(_("silent"))
    # Without its padding a recording falls into the very same frames, however much padding it had.
    sounding = samples != 0
    first, last = int(sounding.argmax()), len(samples) - int(sounding[::-1].argmax())
    frames = _cepstra(_resampled(samples[first:last] / span, rate))
    levels = frames[:, 0] * _DB_PER_LOG
    if len(frames) < FEWEST_FRAMES or (active := _active(levels)).sum() < FEWEST_FRAMES:
        raise InputError(_("too short (only a click, once silence is left out)"))
    if span < HISS_SPAN and len(frames) >= BACKGROUND_FRAMES and np.ptp(levels) < STEADY_DB:
        raise InputError(_("silent (only a faint, steady hiss)"))
    frames[:, 0] -= sliding_window_view(np.pad(frames[:, 0], NEARBY, mode="edge"), 2 * NEARBY + 1).max(axis=1)
    times = first / rate + (np.flatnonzero(active) * SHIFT_MS + FRAME_MS / 2) / 1000
    return Recording(frames[active], times, seconds)


def _resampled(samples: Floats, rate: int) -> Floats:
    # Every usual rate gives an exact ratio. An odd one would need a filter of millions of taps.
    up, down = Fraction(RATE, rate).limit_denominator(2000).as_integer_ratio()
    if up == down:
        return samples
    from scipy.signal import firwin, resample_poly

    # scipy's own filter is shorter, and dulls the top mel band.
    taps = firwin(64 * down + 1, 1 / down, window=("kaiser", 6.0))
    return resample_poly(samples, up, down, window=taps, padtype="mean")


def _cepstra(samples: Floats) -> Floats:
    """Kaldi's MFCCs, the first being the frame's log-energy."""
    kaldi = library("kaldi_native_fbank")
    options = kaldi.MfccOptions()
    framing = options.frame_opts
    framing.samp_freq, framing.frame_length_ms, framing.frame_shift_ms = RATE, FRAME_MS, SHIFT_MS
    framing.preemph_coeff, framing.dither = PRE_EMPHASIS, 0.0
    options.mel_opts.num_bins, options.mel_opts.low_freq = MEL_BANDS, 0.0
    options.num_ceps, options.use_energy = len(COLUMNS), True
    computer = kaldi.OnlineMfcc(options)
    # Kaldi expects the range of 16-bit samples, and takes them as a list: a minute at a time keeps that small.
    for first in range(0, len(samples), 60 * RATE):
        computer.accept_waveform(RATE, (samples[first : first + 60 * RATE] * 32768).tolist())
    computer.input_finished()
    frames = [computer.get_frame(place) for place in range(computer.num_frames_ready)]
    return np.array(frames, dtype=float).reshape(-1, len(COLUMNS))


def _active(levels: Floats) -> Booleans:
    """Which frames, by their levels in decibels, are neither silence nor background."""
    loudest = levels.max()
    least = loudest - RANGE_DB
    if len(levels) >= BACKGROUND_FRAMES:
        stretches = sliding_window_view(levels, BACKGROUND_FRAMES)
        tops = stretches.max(axis=1)
        # Digital silence says nothing of the noise in the rest of the recording.
        steady = (tops - stretches.min(axis=1) < STEADY_DB) & (tops > loudest - 2 * RANGE_DB)
        if len(background := tops[steady & (tops < loudest - BACKGROUND_DB)]):
            least = max(least, background.min() + STEADY_DB / 2)
    return levels > least
