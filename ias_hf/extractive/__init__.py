"""The sentence grain: the IAS loop with a pointer that chooses whole sentences.

A text goes through `words` and `documents` (numbers for the network), `encoder` (sentence states, and how likely each
n-gram is to be in a summary), `pointer` (passes and steps), `search` (which obeys `limits`) and `selection` (text out).
Shapes add these letters to the legend in `ias_hf.model`, and S counts sentences:

    N  words in the whole batch, which are never padded      U  distinct n-grams, counted apart for each document
"""
