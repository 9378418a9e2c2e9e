"""`python -m metaround` is the `metaround` command."""

from metaround.cli import main

if __name__ == "__main__":
    main(prog_name="metaround")
