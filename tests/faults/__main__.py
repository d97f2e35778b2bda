"""python -m tests.faults --kills 150 --others 150

A seed fixes its trial, so --seed resumes an interrupted series or splits one.
"""

import os
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path


def main() -> int:
    parser = ArgumentParser(description="Break real runs, and check the next one.")
    parser.add_argument("--kills", type=int, default=150, help="trials with kill -9")
    parser.add_argument("--others", type=int, default=150, help="trials with the other faults")
    parser.add_argument("--seed", type=int, default=0, help="that of the first trial")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="embedflow-faults-"))
    # Before the imports: the trials must not fill the user's own history.
    os.environ["EMBEDFLOW_HOME"] = str(folder / "home")
    os.environ.pop("PREFECT_API_URL", None)
    from tests.faults.scene import prepare
    from tests.faults.trials import KILLS, OTHERS, attempt, can_fill_a_disk

    others = [name for name in OTHERS if name != "full disk" or can_fill_a_disk()]
    trials = [
        (seed, kinds[seed % len(kinds)])
        for kinds, count in ((list(KILLS), arguments.kills), (others, arguments.others))
        for seed in range(arguments.seed, arguments.seed + count)
    ]
    script, failed = prepare(folder), Counter()
    for seed, name in trials:
        try:
            print(f"{seed:4} {name}: {attempt(name, script, seed)}", flush=True)
        except AssertionError as error:
            failed[name] += 1
            print(f"{seed:4} {name}: FAILED. {error}", flush=True)
    for name, count in Counter(name for _, name in trials).items():
        print(f"{name}: {count - failed[name]} of {count} passed")
    print(f"The scenes of failed trials, and Prefect's history, are in {folder}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
