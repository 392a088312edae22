"""Recognisers, their templates, and the devices that they run on."""
