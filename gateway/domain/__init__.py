"""An invoice's facts, and its state as a pure function of them."""
