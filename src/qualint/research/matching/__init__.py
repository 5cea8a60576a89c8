"""Whether two descriptions of a work agree, allowing for how citation styles differ."""
