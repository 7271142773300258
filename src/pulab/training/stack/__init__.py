"""Many runs that train as one, so that a GPU has more to do for each launch."""
