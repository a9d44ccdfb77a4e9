"""What spark-submit runs for a Glue job: glue_driver.py SCRIPT ARGUMENT...

It runs the script as the main module, and words its failure for the run's message.
"""

import json
import os
import runpy
import sys
import traceback
from itertools import pairwise

FAILURE_MARK = "failure: "


def describe(error: BaseException) -> str:
    """Spark's exceptions carry whole stacks, in which the cause comes last."""
    lines = [line for line in str(error).splitlines() if line.strip()] or [""]
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    if type(error).__name__ == "PythonException":
        return f"a function on an executor failed with {lines[-1].strip()}"
    if type(error).__name__ == "Py4JJavaError" and len(lines) > 1:
        python = [b for a, b in pairwise(lines) if a.startswith("  ") and not b[0].isspace()]
        return (python or causes or [lines[1].removeprefix(": ")])[-1]
    return f"{type(error).__name__}: {lines[0]}".removesuffix(": ")


def main() -> int:
    sys.argv = sys.argv[1:] + json.loads(os.environ.pop("SKEP_MORE_ARGUMENTS", "[]"))
    script = sys.argv[0]
    try:
        runpy.run_path(script, run_name="__main__")
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            return 0
        traceback.print_exc()
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script]
        where = f"{os.path.basename(script)}, line {lines[-1]}: " if lines else ""
        sys.stdout.flush()
        print(f"\n{FAILURE_MARK}{where}{describe(error)}", file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
