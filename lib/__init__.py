"""Risks, calibration functions and verdicts for adversarial surrogate losses."""

from ._support.released import forward_old_modules as _forward_old_modules

# Raise this with each published change: pip does not reinstall an equal version.
__version__ = "0.2.0"

_forward_old_modules()
