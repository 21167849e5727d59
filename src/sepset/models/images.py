"""Images as the rows of a grid."""

import numpy as np
import pandas as pd

from sepset.data.encoded import Encoded, encode
from sepset.data.frames import Rows
from sepset.errors import DataError, listing
from sepset.models.sites import Sites
from sepset.variables import Variable, Variables


def encode_with_images(rows: Rows, variables: Variables) -> Encoded:
    """`encode`, where a grid also takes one image or a stack of them."""
    if not (isinstance(variables, Sites) and isinstance(rows, np.ndarray) and not rows.dtype.names):
        return encode(rows, variables)
    if rows.ndim > 3 or rows.shape[-2:] != variables.shape:
        raise DataError(
            f"The grid has shape {variables.shape}, so it takes one image of that shape or a stack "
            f"of them, not an array of shape {rows.shape}."
        )
    try:
        pixels = encode({"pixel": rows.ravel()}, Variables([Variable("pixel", variables.states)]))
    except DataError:
        values = pd.unique(np.ma.compressed(rows)).tolist()
        raise DataError(
            f"The grid's states are {listing(variables.states)}, but the pixels hold "
            f"{listing(values)}. Turn each into a state, or into NaN if it is unknown."
        ) from None
    codes = pixels.codes.reshape(-1, len(variables)).T.copy()
    return Encoded(variables, codes, pd.RangeIndex(codes.shape[1]))
