"""The drawings of a run and of the rankings: arrays and labels in, marks on a canvas out."""
