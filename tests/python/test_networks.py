"""Whole networks, against onnxruntime and PyTorch."""

import math

import numpy as np
import onnx
import pytest
from networks import Net, attention, cnn, encoder, expected, quantised
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic

import synapse
from synapse.networks import reference
from synapse.networks.model import bind_inputs
from synapse.networks.network import lower_network

IMAGE = np.random.default_rng(2).standard_normal((1, 3, 12, 12)).astype(np.float32)
IDS = np.array([[3, 49, 0, -1, 7, 7, 20, 31]])


def agrees(model, *arrays, tolerance=1e-5, **options):
    report = synapse.run(model, *arrays, no_host=True, **options)
    assert (report.check, report.failures) == ("pass", [])
    for got, wanted in zip(report.results, expected(model, *arrays), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(got, wanted, 0, tolerance * abs(wanted).max())
    return report


def by_name(report):
    return {layer["name"]: layer for layer in report.layers}


@pytest.mark.parametrize(("opset", "arch"), [(9, "neura"), (21, "asic")])
def test_a_cnn_has_a_layer_for_each_product_and_pool(opset, arch):
    report = agrees(cnn(opset), IMAGE, arch=arch)
    layers = by_name(report)
    assert list(layers) == ["stem", "pool", "depthwise", "pointwise", "mean", "fc"]
    assert "skip" in layers["pointwise"]["nodes"] and "norm" in layers["stem"]["nodes"]
    assert [layer["macs"] for layer in report.layers] == [31104, 0, 2592, 2304, 0, 40]
    for key in ("cycles", "macs", "dram_read_bytes", "dram_write_bytes", "energy_pj"):
        assert sum(layer[key] for layer in report.layers) == pytest.approx(report[key], abs=0.5)
    for layer in report.layers:
        assert layer["active_cycles"] + sum(layer["stalls"].values()) == layer["cycles"]
        assert max(layer["bounds"].values()) <= layer["cycles"]
    assert synapse.run(cnn(opset), IMAGE, arch=arch, engine="timing").cycles == report.cycles


@pytest.mark.parametrize(
    "options",
    [
        {"per_channel": True},
        {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8},
        {"activation_type": QuantType.QUInt8, "quant_format": QuantFormat.QOperator},
    ],
    ids=["qdq", "unsigned", "qlinear"],
)
def test_a_quantised_cnn_runs_on_the_dot_products(options, tmp_path):
    model = quantised(cnn(batch_norm=False), tmp_path / "q.onnx", **options)
    report = agrees(model, IMAGE, arch="asic", tolerance=0.03)
    assert report.energy["int8_dot"]["count"] >= (31104 + 2304) / 4
    assert report.energy["float_multiply"]["count"] < 31104 / 4


def test_an_encoder_and_its_dynamically_quantised_form(tmp_path):
    report = agrees(encoder(), IDS, arch="asic")
    names = [name for name in by_name(report) if not name.startswith("norm")]
    assert names == ["embed", "q.0", "k.0", "v.0", "scores.0", "out.0", "up.0", "down.0"]
    assert synapse.run(encoder(), IDS, arch="asic", engine="timing").cycles == report.cycles
    quantize_dynamic(encoder(), tmp_path / "q.onnx", weight_type=QuantType.QUInt8)
    report = agrees(onnx.load(tmp_path / "q.onnx"), IDS, arch="asic", tolerance=0.03)
    assert report.energy["int8_dot"]["count"] >= 8 * 16 * 16 * 8 / 4


def test_an_int8_cnn_and_an_attention_layer_pass_whole_on_the_rtl(tmp_path):
    small = {"arch": "asic", "array": "2x2", "engine": "both"}
    model = quantised(cnn(batch_norm=False), tmp_path / "q.onnx", per_channel=True)
    net = Net(14)
    layer = net.model(attention(net, net.input("x", [1, 8, 16]), 8, 2, 16))
    for report in (
        agrees(model, IMAGE, tolerance=0.03, **small),
        agrees(layer, net.normal(1, 8, 16), **small),
    ):
        assert (
            report.engines["rtl"]["cycles"] == report.engines["systemc"]["cycles"] == report.cycles
        )


def test_the_scores_of_attention_stay_out_of_main_memory():
    net = Net()
    q, k, v = (net.input(name, [1, 4, 96, 16]) for name in "qkv")
    model = net.model(
        net.MatMul(net.Softmax(net.MatMul(q, net.Transpose(k, perm=[0, 1, 3, 2]))), v)
    )
    arrays = [net.normal(1, 4, 96, 16) for _ in range(3)]
    assert agrees(model, *arrays, arch="asic").dram_write_bytes == arrays[0].nbytes
    apart = synapse.run(model, *arrays, arch="asic", fuse="off", engine="timing")
    assert apart.dram_write_bytes > 4 * 96 * 96 * 4


def test_a_row_that_is_masked_whole_gives_zeros_as_in_pytorch():
    net = Net()
    q, k, v = (net.input(name, [2, 6, 6]) for name in "qkv")
    mask = np.where(np.tri(6, k=-1), 0, -np.inf).astype(np.float32)
    shares = net.Softmax(net.Add(net.MatMul(q, k), mask))
    model = net.model(net.MatMul(net.Where(net.IsNaN(shares), 0.0, shares), v))
    report = agrees(model, *(net.normal(2, 6, 6) for _ in range(3)))
    assert len(report.layers) == 1 and (report.results[0][:, 0] == 0).all()


def test_equal_layers_are_one_kernel():
    def kernels(blocks):
        model = encoder(blocks=blocks)
        layers = lower_network(model, bind_inputs(model, {}, {}, 0, {})).layers
        return len(layers), len({layer.kernel for layer in layers})

    assert (kernels(1), kernels(3)) == ((9, 7), (25, 7))


@pytest.mark.parametrize("seed", range(10))
def test_convolutions_with_any_window(seed):
    net = Net(seed=seed)
    rank, groups = net.random.integers(1, 3), int(net.random.choice([1, 2, 4]))

    def some(low, high, count=rank):
        return net.random.integers(low, high + 1, count).tolist()

    shape, size = [2, 4, *some(7, 9)], some(1, 3)
    window = {"strides": some(1, 3), "dilations": some(1, 2), "group": groups}
    x = net.input("x", shape)
    y = net.Conv(
        x, net.normal(8, 4 // groups, *size), net.normal(8), pads=some(0, 2, 2 * rank), **window
    )
    z = net.ConvTranspose(x, net.normal(4, 3, *size), pads=some(0, 1, 2 * rank), **window)
    agrees(net.model(net.Relu(y), z), net.normal(*shape))


def test_branches_resizes_and_squeezed_channels():
    net = Net(19)
    x = net.Conv(net.input("x", [1, 3, 6, 6]), net.normal(4, 3, 1, 1))
    gate = net.Sigmoid(net.Conv(net.GlobalAveragePool(x), net.normal(4, 4, 1, 1), net.normal(4)))
    low, high = net.Split(net.Mul(x, gate), axis=1, num_outputs=2, outputs=2)
    small = net.AveragePool(low, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    double = np.float32([1, 1, 2, 2])
    both = [net.Resize(small, "", double, mode=mode) for mode in ("nearest", "linear")]
    joined = net.Concat(*both, net.HardSwish(high), axis=1)
    last = net.Conv(net.Pad(joined, [0, 0, 1, 1] * 2, mode="reflect"), net.normal(2, 6, 3, 3))
    agrees(
        net.model(net.ArgMax(last, axis=1), net.Flatten(joined), x), net.normal(1, 3, 6, 6, scale=1)
    )


def test_gelu_is_accurate_everywhere():
    net = Net(20)
    x = np.float32([*np.linspace(-8, 8, 2001), -1e30, 1e30, np.inf])
    (got,) = synapse.run(net.model(net.Gelu(net.input("x", x.shape))), x).results
    wanted = [float(one) * math.erfc(-float(one) / 2**0.5) / 2 for one in x]
    np.testing.assert_allclose(got, wanted, rtol=2e-7, atol=2e-7)


def test_a_result_that_onnxruntime_does_not_give_fails(tmp_path):
    for model in cnn(), quantised(cnn(batch_norm=False), tmp_path / "q.onnx"):
        (right,) = expected(model, IMAGE)
        assert reference.compare(model, {"image": IMAGE}, [right]) == (0, [])
        for wrong in np.roll(right, 1), right * 1.2, right * np.nan:
            assert "from onnxruntime's" in reference.compare(model, {"image": IMAGE}, [wrong])[1][0]


def test_a_pytorch_module():
    import torch
    from torch import nn

    torch.manual_seed(0)
    module = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1),
        nn.BatchNorm2d(4),
        nn.ReLU6(),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(16, 2, 8, batch_first=True, activation="gelu"),
    )
    x = torch.randn(1, 3, 4, 4, requires_grad=True)
    report = synapse.run(module, x, no_host=True)
    assert report.check == "pass" and module.training and module[1].training
    np.testing.assert_allclose(report.results[0], module.eval()(x).detach(), atol=1e-5)
    assert {"0", "4.linear1", "4.norm2"} <= set(by_name(report))
    with pytest.raises(synapse.UserError, match="needs all its inputs"):
        synapse.run(module)


def test_weights_that_are_transposed_after_dequantising_stay_integers():
    net = Net()
    x = net.QuantizeLinear(net.input("x", [16, 32]), 0.01, np.int8(3))
    integers = net.random.integers(-127, 128, (8, 32)).astype(np.int8)
    weights = net.DequantizeLinear(integers, abs(net.normal(8)), axis=0)
    model = net.model(net.MatMul(net.DequantizeLinear(x, 0.01, np.int8(3)), net.Transpose(weights)))
    assert agrees(model, net.normal(16, 32), arch="asic").energy["int8_dot"]["count"] >= 16 * 8 * 8


@pytest.mark.parametrize("seed", range(12))
def test_integer_products_with_zero_points_are_exact(seed):
    net = Net(seed=seed)
    x_type, w_type = [(np.uint8, np.uint8), (np.int8, np.int8)][seed % 2]
    groups, channels = [(1, 3), (1, 8), (2, 4), (4, 4)][seed % 4]

    def integers(dtype, *shape):
        return net.random.integers(0, 256, shape).astype(dtype)

    def zero(dtype):
        return integers(dtype) * dtype(net.random.random() < 0.7)

    x = net.input("x", [2, channels, 6, 7], x_type)
    window = {"group": groups, "pads": net.random.integers(0, 2, 4).tolist(), "strides": [1, 2]}
    weights = integers(w_type, 4, channels // groups, 3, 2)
    y = net.ConvInteger(x, weights, zero(x_type), zero(w_type), **window)
    z = net.MatMulInteger(x, integers(w_type, 7, 5), zero(x_type), integers(w_type, 5))
    agrees(net.model(y, z), integers(x_type, 2, channels, 6, 7), tolerance=0, arch="asic")


@pytest.mark.parametrize("zero", [np.int8(-128), np.int8(-3), np.uint8(0), np.uint8(131)])
def test_requantising_with_a_residual_is_exact_where_no_float_rounds(zero):
    net = Net()

    def in_steps(x, scale):
        return net.DequantizeLinear(net.QuantizeLinear(x, scale, zero), scale, zero)

    x = in_steps(net.input("x", [1, 4, 5, 5]), 2.0**-5)
    integers = net.random.integers(-127, 128, (4, 4, 3, 3)).astype(np.int8)
    weights = net.DequantizeLinear(
        integers, np.float32(2.0) ** np.float32([-7, -8, -9, -7]), axis=0
    )
    y = in_steps(net.Conv(x, weights, pads=[1, 1, 1, 1]), 2.0**-3)
    y = net.MaxPool(in_steps(net.Add(y, x), 2.0**-4), kernel_shape=[2, 2], pads=[1, 0, 0, 1])
    agrees(
        net.model(in_steps(y, 2.0**-4)), net.normal(1, 4, 5, 5, scale=2), tolerance=0, arch="asic"
    )
