"""How two tensors differ, for every feature that has two.

`gaps` says whether they do, value by value. An `Account` says how one was made: it comes from rules, from a
measurement, or from `fitting` one tensor to its image. `review` words the differences between two accounts,
`symptoms` those between two tensors of which one has no account, and `aspects` sets two recipes side by side.
"""
