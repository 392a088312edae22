"""Everything that Guise computes. No Qt, no printing."""
