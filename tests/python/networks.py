"""Small ONNX models, made on the spot."""

from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_static


class Net:
    """`net.Conv(x, w, pads=...)` adds a node and returns its output. Arrays become weights."""

    def __init__(self, opset=17, seed=0):
        self.opset, self.suffix = opset, ""
        self.random = np.random.default_rng(seed)
        self.nodes, self.inputs, self.weights = [], [], []

    def input(self, name, shape, dtype=np.float32):
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def normal(self, *shape, scale=0.3):
        return (scale * self.random.standard_normal(shape)).astype(np.float32)

    def _name(self, operand):
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def __getattr__(self, op):
        def add(*operands, name=None, outputs=1, **attributes):
            name = (name or f"{op}{len(self.nodes)}") + self.suffix
            results = [f"{name}:{at}" for at in range(outputs)]
            inputs = list(map(self._name, operands))
            self.nodes.append(helper.make_node(op, inputs, results, name, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def model(self, *outputs):
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "net", self.inputs, results, self.weights)
        opsets = [helper.make_opsetid("", self.opset)]
        return onnx.shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9)
        )


def expected(model, *arrays):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [value.name for value in session.get_inputs()]
    return session.run(None, dict(zip(names, arrays, strict=True)))


def cnn(opset=17, batch=1, batch_norm=True):
    """A stem, a pool, a residual block with a depthwise convolution, and a classifier."""
    net = Net(opset)
    pads = {"pads": [1, 1, 1, 1]}
    x = net.Conv(
        net.input("image", [batch, 3, 12, 12]), net.normal(8, 3, 3, 3), name="stem", **pads
    )
    if batch_norm:
        gain, shift, mean = (net.normal(8) for _ in range(3))
        x = net.BatchNormalization(x, 1 + gain, shift, mean, 1 + abs(net.normal(8)), name="norm")
    x = net.MaxPool(net.Relu(x), kernel_shape=[3, 3], strides=[2, 2], name="pool", **pads)
    y = net.Conv(x, net.normal(8, 1, 3, 3), net.normal(8), group=8, name="depthwise", **pads)
    y = net.Conv(y, net.normal(8, 8, 1, 1), net.normal(8), name="pointwise")
    x = net.GlobalAveragePool(net.Relu(net.Add(x, y, name="skip")), name="mean")
    return net.model(net.Gemm(net.Flatten(x), net.normal(5, 8), net.normal(5), transB=1, name="fc"))


def layer_norm(net, x, width):
    """As opsets before 17 spell it."""
    centred = net.Sub(x, net.ReduceMean(x, axes=[-1], name=f"norm{len(net.nodes)}"))
    deviation = net.Sqrt(net.Add(net.ReduceMean(net.Pow(centred, 2.0), axes=[-1]), 1e-5))
    return net.Add(net.Mul(net.Div(centred, deviation), 1 + net.normal(width)), net.normal(width))


def attention(net, x, tokens, heads, width):
    def dense(x, name):
        return net.Add(net.MatMul(x, net.normal(width, width), name=name), net.normal(width))

    def by_head(name, *order):
        return net.Transpose(net.Reshape(dense(x, name), [1, tokens, heads, -1]), perm=order)

    q, k, v = by_head("q", 0, 2, 1, 3), by_head("k", 0, 2, 3, 1), by_head("v", 0, 2, 1, 3)
    scores = net.Softmax(net.Div(net.MatMul(q, k, name="scores"), 3.0), axis=-1)
    mixed = net.Reshape(net.Transpose(net.MatMul(scores, v), perm=[0, 2, 1, 3]), [1, tokens, width])
    return layer_norm(net, net.Add(dense(mixed, "out"), x), width)


def encoder(tokens=8, heads=2, width=16, blocks=1):
    net = Net(14)
    x = net.Gather(
        net.normal(50, width, scale=1), net.input("ids", [1, tokens], np.int64), name="embed"
    )
    for block in range(blocks):
        net.suffix = f".{block}"
        x = attention(net, x, tokens, heads, width)
        wide = net.Add(
            net.MatMul(x, net.normal(width, 2 * width), name="up"), net.normal(2 * width)
        )
        gelu = net.Mul(net.Mul(wide, net.Add(net.Erf(net.Div(wide, 2.0**0.5)), 1.0)), 0.5)
        x = net.MatMul(gelu, net.normal(2 * width, width), name="down")
    return net.model(x)


def quantised(model, path, **options):
    (value,) = model.graph.input
    shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
    random = np.random.default_rng(1)
    feeds = ({value.name: random.standard_normal(shape).astype(np.float32)} for _ in range(8))
    quantize_static(model, path, SimpleNamespace(get_next=lambda: next(feeds, None)), **options)
    return onnx.load(path)
