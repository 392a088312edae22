"""Multimodal discriminant analysis (Sim and Zhang), on vectors only."""
