"""From files to a `FaceSet`, in a straight line: list, name, decode, stack."""
