"""`heuray compare`: stored tables of results, tested against each other and exported."""
