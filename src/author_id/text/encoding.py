"""Character encoding detection for input files."""

# On text with few non-ASCII characters, these are confused with the far more common Windows-1252.
_EXCLUDED_ENCODINGS = [f"iso8859_{part}" for part in (3, 4, 10, 14, 15, 16)]


def detect_encoding(data: bytes) -> str | None:
    """Return the most likely encoding of `data`, or None if it is binary."""
    # Imported here to shorten the start-up of `predict --text`, which reads no file.
    import chardet

    return chardet.detect(
        data,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_EXCLUDED_ENCODINGS,
    )["encoding"]
