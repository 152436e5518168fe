"""`python -m facepca`, for where the command is not on the path."""

from facepca.cli import main

main()
