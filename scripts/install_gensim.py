"""Build gensim for this Python and install it. Needs a C++ compiler.

gensim 4.4.0 has no wheel past Python 3.13, and the C files in its source release come from a
Cython too old to compile. Without those files, its own build regenerates them.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

RELEASE = "gensim==4.4.0"


def run_pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        run_pip("download", "--no-deps", "--no-binary", "gensim", "--dest", directory, RELEASE)
        (archive,) = Path(directory).glob("*.tar.gz")
        with tarfile.open(archive) as release:
            release.extractall(directory)
        source = archive.with_name(archive.name.removesuffix(".tar.gz"))
        for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            generated.unlink()
        # The release lacks the source of its Levenshtein index, which author-id does not use.
        (source / "gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
        run_pip("install", source)


if __name__ == "__main__":
    main()
