import numpy as np
import pytest
from scipy.special import expit

from sepset.inference.rbm.chains import layers_of, new_chains
from sepset.kernels.rbm_products import new_places, padded
from sepset.kernels.rbm_updates import Room, descend
from tests import rbms


@pytest.mark.parametrize(
    ("n", "m", "batch", "rows"), [(3, 2, 1, 1), (130, 97, 60, 60), (33, 230, 9, 4)]
)
def test_a_step_follows_the_centered_gradient(n, m, batch, rows):
    model, generator = rbms.random_machine(n, m, 0.1), np.random.default_rng(0)
    visible, hidden = layers = layers_of(model.machine)
    stack = new_chains(layers, 2 * batch + 8, generator)._replace(places=new_places(n + batch))
    means = (generator.random(size, np.float32) for size in (n, m))
    room = Room(stack, batch, padded(n, 2 * batch + 8), *means)
    data = np.maximum(generator.random((rows, n), np.float32) * 2 - 1, 0)
    descend(visible, hidden, room, data, np.array([0.5]), 2, False)

    both = np.vstack([stack.visible[batch - rows : batch, :n], data])
    signs = np.repeat([-0.5, 0.5], rows) / batch
    chances = expit(both @ model.weights + model.hidden_biases)
    step = (both - room.visible_means).T * signs @ (chances - room.hidden_means)
    first = model.visible_biases + signs @ both - step @ room.hidden_means
    second = model.hidden_biases + signs @ chances - room.visible_means @ step
    assert np.allclose(hidden.weights[:n, :m], model.weights + step, atol=1e-5)
    assert np.array_equal(visible.weights[:m, :n], hidden.weights[:n, :m].T)
    assert np.allclose(visible.biases[0, :n], first, atol=1e-4)
    assert np.allclose(hidden.biases[0, :m], second, atol=1e-4)
