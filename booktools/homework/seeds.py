"""The instructor's secret, and the random streams that come from it."""

import hmac
import random
from itertools import pairwise

from .bank import Refusal

ADVICE = 'Make one with: python3 -c "import secrets; print(secrets.token_hex(16))"'


def require_strong(seed: str) -> None:
    """Refuse a seed that a student could find by trying the obvious ones."""
    if not seed:
        raise Refusal(f"A secret seed is needed: make homework SEED=...\n{ADVICE}")
    # Repeats and runs, such as 121212 and abcdef, take few different steps.
    steps = {ord(b) - ord(a) for a, b in pairwise(seed)}
    if len(seed) < 20 or len(steps) < 10:
        raise Refusal(
            "That seed could be guessed. It needs at least 20 characters, and must not "
            f"be a simple run or repeat.\n{ADVICE}"
        )


def stream(seed: str, *purpose: str) -> random.Random:
    """Random numbers that reveal neither the seed nor those for another purpose."""
    message = "/".join(purpose).encode()
    return random.Random(hmac.digest(seed.encode(), message, "sha256"))
