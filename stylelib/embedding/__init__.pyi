from .vectors import embed as embed
