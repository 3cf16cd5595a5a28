"""Writes the app to dist/tallymark.html, or to the path that is given."""

import sys
from pathlib import Path

from builder.page import page
from builder.parts import ROOT, BuildError, fetched
from builder.runtime import archives

# Many mail services take no larger attachment.
LARGEST_APP = 25 * 10**6


def build(target: Path) -> None:
    parts = fetched()
    content = page(parts, archives(parts)).encode()
    if len(content) >= LARGEST_APP:
        raise BuildError(f"The app would take {len(content):,} bytes, and must stay under {LARGEST_APP:,}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)
    print(f"Built {target} ({len(content) / 10**6:.1f} MB). Open it in a browser.")


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist" / "tallymark.html")
    except BuildError as error:
        sys.exit(str(error))
