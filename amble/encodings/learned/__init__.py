"""AutoMap (Moreno, Banzhaf and Ofria 2018): encodings that are trained on fit phenotypes.

Only `models` and `training` import torch, and they load when a map is first used.
"""
