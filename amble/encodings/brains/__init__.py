"""Encodings of a brain, for any body that offers it sensors and muscles."""
