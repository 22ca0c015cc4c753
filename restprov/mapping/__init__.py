"""From the mapping file to a frozen model, and attributes to and from JSON."""
