"""How heuray stores its own files.

- `drafts`: atomic writes, and the checks of an output path.
- `documents`: versioned JSON and safetensors files.
- `shards`: versioned Parquet files of arrays.
- `mirror`: a copy of a local folder at a storage URI.
"""
