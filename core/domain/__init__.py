"""The few values that everything speaks in. This imports nothing else of Guise."""
