"""Running apt without root, and without changing the system."""

from pathlib import Path


def private(scratch: Path, sources: str | None = None) -> list[str]:
    """Options for an apt with its lists in `scratch`, and by default the system's sources."""
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "archives/partial").mkdir(parents=True)
    # A file, because -o cannot clear the system's hooks, which expect to run as root.
    (scratch / "apt.conf").write_text(
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
        "#clear APT::Update::Pre-Invoke;\n#clear APT::Default-Release;\n"
    )
    settings: dict[str, object] = {
        "Dir::State::lists": scratch / "lists",
        "Dir::Cache": scratch,
        "Debug::NoLocking": 1,
    }
    if sources:
        (scratch / "sources.list").write_text(sources)
        settings |= {"Dir::Etc::sourcelist": scratch / "sources.list", "Dir::Etc::sourceparts": "-"}
    return ["-c", str(scratch / "apt.conf"), *(f"-o{k}={v}" for k, v in settings.items())]
