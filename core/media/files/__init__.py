"""Names, locks and whole writes: what any file needs, whatever it holds."""
