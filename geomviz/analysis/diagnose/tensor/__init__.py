"""From the bytes of a tensor to how they are stored, and what was done to the image on the way.

`diagnosis.diagnose` asks three questions, each answered by one package:

1. `storage`: what type, layout, size and row stride do the bytes have?
2. `source`: where is the source image in them, and how did its colours become values?
3. `model`: how does that differ from the tensor that the model should get?

`readings` ranks the answers to the first two. `wording` and `snippets` turn a reading into words and numpy.
"""
