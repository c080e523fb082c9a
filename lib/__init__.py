"""Risks, calibration functions and verdicts for adversarial surrogate losses."""

# Raise this with each published change: pip does not reinstall an equal version.
__version__ = "0.2.0"
