"""One module a feature: typed inputs in, one typed result out."""
