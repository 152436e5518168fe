"""What a notebook and the runner share: its parameters, and the record of its run."""
