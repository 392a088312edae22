"""The slow half of the pipeline: what is measured once for a face."""
