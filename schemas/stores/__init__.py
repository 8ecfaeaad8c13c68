"""The places that files are kept in: a folder, or S3."""
