"""PFRNet: suppressing gender in a template, with its attackers and scores."""
