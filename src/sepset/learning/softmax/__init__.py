"""Fitting logistic and softmax nodes by the log-linear objective."""
