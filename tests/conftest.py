from hypothesis import settings

from tools.checkout import make_importable

make_importable()

# Seeded, and with no deadline, since a first example may compile kernels.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
