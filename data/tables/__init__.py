"""Users' tables, from CSV, Excel, Parquet or a DataFrame, and the tables that we write.

A table is read in these stages, which `reader.read_table` drives:

- `sources` says where it comes from, and `choices` what the user has said about reading it.
- `cells` turns it into rows of text, with the help of `text` and `workbook`.
- `header` matches its titles to our column names, and `columns` holds the cells under them.
- `table` gives the cells their meaning, with the help of `numerals`, `days` and `dates`.

Along the way, `notes` tells the user what was assumed. `export` writes tables.
`settings` declares the choices of columns and sheets as keys of a config.
"""
