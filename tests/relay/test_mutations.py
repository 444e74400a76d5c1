import random

import pytest

from tests.support.mutations import SAMPLES

SPICE = [b"\r\n", b"\n", b"\0", b"\xff", b" ", b'"', b":", b"9" * 30, b"\xb2", b"<", b"%", b"\\"]


def mutated(sample, rng):
    for _ in range(rng.randint(0, 4)):
        start, other = rng.randrange(len(sample) + 1), rng.randrange(len(sample) + 1)
        new = rng.choice([b"", rng.randbytes(1), rng.choice(SPICE), sample[other : other + 30]])
        sample = sample[:start] + new + sample[start + rng.choice([0, 1, 8]) :]
    return sample


@pytest.mark.parametrize("check", SAMPLES, ids=lambda check: check.__name__)
def test_mutated_input_never_crashes_nor_breaks_what_its_check_asserts(check):
    rng = random.Random(0)
    for _ in range(400):
        check(mutated(rng.choice(SAMPLES[check]), rng))
