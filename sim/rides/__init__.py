"""A day of ride-hailing: requests matched to vehicles in batches, for profit."""
