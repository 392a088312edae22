"""Face templates: recognisers, gender suppression and their scores."""
