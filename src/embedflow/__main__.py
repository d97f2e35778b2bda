"""`embedflow` and `python -m embedflow`."""

import sys


def main() -> int:
    try:
        from embedflow.cli.main import main as command  # here, as Ctrl-C may come at once
    except KeyboardInterrupt:
        print("embedflow: Stopped.", file=sys.stderr)
        return 1
    return command()


if __name__ == "__main__":
    sys.exit(main())
