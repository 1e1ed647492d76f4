"""The network alone: its configuration, layers and outputs. `ias_hf.modeling_ias` puts them together.

Equation numbers are those of the IAS paper: Jinpeng Li, Chuang Zhang, Xiaojun Chen, Yanan Cao and Ruipeng Jia,
"Improving Abstractive Summarization with Iterative Representation". Shapes use one legend:

    B  sources in a batch          S  source positions      E  embedding size     V  vocabulary size
    G  decoder rows per source     T  summary positions     H  encoder states     C  clusters of rare tokens
    R  decoder rows, B * G         A  attention size        D  decoder size       M  tokens in a cluster
"""
