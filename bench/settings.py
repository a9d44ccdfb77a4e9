"""What the command line tells each section."""

import re
from dataclasses import dataclass
from pathlib import Path

SKEP = "skep"
HIVES = {"hive2": "2.3.10", "hive4": "4.0.1"}
MOTO = "moto"
SERVERS = (SKEP, *HIVES, MOTO)
JOB_MEGABYTES = 835


@dataclass(frozen=True)
class Settings:
    folder: Path
    """Empty, on the disk under test, and removed when the section ends."""
    servers: tuple[str, ...]
    """A section runs those that it knows."""
    calls: re.Pattern[str]
    warm_up_rounds: int
    rounds: int
    job_megabytes: int
    scale: int
