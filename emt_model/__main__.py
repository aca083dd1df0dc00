"""`python -m emt_model`: `emt`, with the systems of the project in the working directory."""

from emt_model.cli import main

if __name__ == "__main__":
    main()
