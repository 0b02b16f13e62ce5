"""Python files that a user brings.

- `loading`: imports a file that is named on the command line or in a config.
- `file_watch`: finds the modules and data files that such code reads.
- `ownership`: tells the user's modules from ours and from installed libraries.
"""
