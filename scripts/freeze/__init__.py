"""Makes the frozen censuses of a method that has not been released."""
