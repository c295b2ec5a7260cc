"""Learns a list that only has to work from the starts, for worlds in which no short list serves every state."""
