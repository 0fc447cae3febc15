"""Single decisions: who wrote a text, and which of its words say so."""
