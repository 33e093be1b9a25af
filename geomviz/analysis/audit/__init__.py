"""What a model does to a whole data set, from sizes and boxes alone."""
