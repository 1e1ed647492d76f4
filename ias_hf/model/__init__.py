"""The model and all that travels with a checkpoint: flat, and importing only torch and transformers.

Equation numbers are those of the IAS paper (Li et al.). Shapes use one legend:

    B  sources in a batch          S  source positions      E  embedding size     V  vocabulary size
    G  decoder rows per source     T  summary positions     H  encoder states     C  clusters of rare tokens
    R  decoder rows, B * G         A  attention size        D  decoder size       M  tokens in a cluster
"""
