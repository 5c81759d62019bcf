"""The folder that holds an installation's state."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def home_folder() -> Path:
    """ICUWEB_HOME, created for its owner alone if it does not exist."""
    default = Path("/var/lib/icuweb") if os.geteuid() == 0 else user_data_path("icuweb")
    home = Path(os.environ.get("ICUWEB_HOME") or default).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists():
            write_private(path, secrets.token_urlsafe(50))
    return path.read_text()
