"""A job's arguments."""

from collections.abc import Iterable, Sequence

_ALWAYS_GIVEN = ("JOB_NAME", "JOB_ID", "JOB_RUN_ID", "TempDir", "job_bookmark_option")


class GlueArgumentError(Exception):
    pass


def parse_arguments(words: Sequence[str]) -> dict[str, str]:
    found = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            found[name.replace("-", "_")] = value if has_value or following.startswith("--") else following
    return found


def getResolvedOptions(args: Sequence[str], options: Iterable[str]) -> dict[str, str]:
    """The values of `options`, each of which must be among `args`. In the result, a name's dashes are underscores."""
    given = parse_arguments(args[1:])
    wanted = {name.replace("-", "_"): name for name in options}
    if missing := [f"--{name}" for key, name in wanted.items() if key not in given]:
        raise GlueArgumentError(f"the following arguments are required: {', '.join(missing)}")
    return {key: given[key] for key in (*_ALWAYS_GIVEN, *wanted) if key in given}
