"""How a dump is stored. `search` combines the choices, and each other module weighs one of them.

Evidence is counted in points, which add up like log likelihoods: 1 is a hint, 5 is strong, 15 settles it.
The weights are estimates. After changing one, run `benchmarks.accuracy.tensors`.
"""
