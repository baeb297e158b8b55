"""Seeded graphs whose layers, views and layouts mix at random, against onnxruntime."""

import numpy as np
import pytest
from networks import Net, expected

import synapse


def step(net, x, shape, others):
    """One random operator on a tensor of four dimensions, and the shape that it gives."""
    n, c, h, w = shape
    pick = net.random.choice
    same = [name for name, own in others if own == shape]
    filters, axis = int(pick([2, 4, 6])), int(pick(4))
    order = net.random.permutation(4).tolist()

    def along(size):
        return (*shape[:axis], size, *shape[axis + 1 :])

    pads = {"pads": [1, 1, 1, 1]}
    steps = [
        (
            lambda: net.Conv(x, net.normal(filters, c, 1, 1), net.normal(filters)),
            (n, filters, h, w),
        ),
        (lambda: net.Conv(x, net.normal(c, c, 3, 3), **pads), shape),
        (lambda: net.Conv(x, net.normal(c, 1, 3, 3), net.normal(c), group=c, **pads), shape),
        (lambda: net.MaxPool(x, kernel_shape=[3, 3], **pads), shape),
        (lambda: net.BatchNormalization(x, *(1 + abs(net.normal(c)) for _ in range(4))), shape),
        (lambda: net.Relu(x), shape),
        (lambda: net.Identity(x), shape),
        (lambda: net.Add(x, pick(same)), shape),
        (lambda: net.Add(x, net.normal(*shape[axis:])), shape),
        (lambda: net.Mul(x, net.ReduceMean(pick(same), axes=[axis])), shape),
        (lambda: net.Softmax(x, axis=axis), shape),
        (
            lambda: net.LayerNormalization(net.Add(x, net.normal(w)), net.normal(w), epsilon=0.1),
            shape,
        ),
        (lambda: net.Add(net.MatMul(x, net.normal(w, w)), pick(same)), shape),
        (lambda: net.MatMul(x, net.Transpose(pick(same), perm=[0, 1, 3, 2])), (n, c, h, h)),
        (lambda: net.Transpose(x, perm=order), tuple(shape[at] for at in order)),
        (lambda: net.Reshape(x, [shape[at] for at in order]), tuple(shape[at] for at in order)),
        (lambda: net.Reshape(x, [1, n * c, h * w, 1]), (1, n * c, h * w, 1)),
        (lambda: net.Slice(x, [-1], [-999], [axis], [-2]), along((shape[axis] + 1) // 2)),
        (lambda: net.Concat(x, pick(same), axis=axis), along(2 * shape[axis])),
        (lambda: net.Gather(x, [0, -1, 0], axis=axis), along(3)),
    ]
    make, result = steps[pick(len(steps))]
    return make(), result


@pytest.mark.parametrize("seed", range(78, 90))
def test_a_random_graph(seed):
    net = Net(seed=seed)
    shape = tuple(net.random.integers([1, 2, 1, 2], [3, 5, 5, 5]).tolist())
    tensors = [(net.input("x", shape), shape)]
    for _ in range(12):
        tensors.append(step(net, *tensors[net.random.integers(-2, 0) % len(tensors)], tensors))
    model = net.model(*(name for name, _ in tensors[-2:]))
    x = net.normal(*shape, scale=1)
    report = synapse.run(model, x, no_host=True, arch=["neura", "asic"][seed % 2])
    assert report.failures == []
    for got, wanted in zip(report.results, expected(model, x), strict=True):
        np.testing.assert_allclose(got, wanted, 0, 1e-4 * abs(wanted).max())
