"""What `qualint init` writes. It adds to files, and changes nothing that is there."""
