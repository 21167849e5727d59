"""Log-linear models, fitted by one objective: data moments minus model moments."""
