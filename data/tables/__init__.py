"""Users' tables, from CSV, Excel, Parquet or a DataFrame, and the tables that we write."""
