import pytest

from synapse import UserError
from synapse.sweeps.layers import Layer, parse_layers
from synapse.sweeps.workloads import SHIPPED, load_kernels

CONVOLUTION = (
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides,\n"
)


@pytest.mark.parametrize(
    "text",
    [
        "Layer,M,N,K\nup,8,32,16\ndown,8,16,32\n",
        "Layer, M, N, K,\r\n\r\n up , 8, 32 , 16,\r\n,,,,\r\ndown,8,16,32,,",
        "My network, v2\n\nlayer name;m;n;k\nup;8;32;16\n# a note\ndown;8,0;16;32",
        'K\tLayer\tM\tN\tNotes\n16\t"up"\t8.0\t32\twide\n32\tdown\t8\t16',
        "Layer  M  N  K\nup     8  32 16\nLayer M N K\ndown   8  16 32",
        "up,8,3.2E+01,16,\rdown,8,16,32,",
        "Layer,M,N,K,Batch Size,\nup,4,32,16,2,#wide, and short\ndown,8,16,32,,",
    ],
)
def test_every_spelling_gives_the_same_layers(text):
    assert parse_layers(text, "a.csv") == [Layer("up", 8, 32, 16), Layer("down", 8, 16, 32)]


def test_convolutions_become_gemms():
    rows = "a, 9, 13, 3, 5, 4, 6, 2,\npartial, 10, 10, 3, 3, 1, 1, 2,\nb_DP, 5, 5, 3, 3, 8, 1, 1,"
    assert parse_layers(CONVOLUTION + rows, "a.csv") == [
        Layer("a", 4 * 5, 6, 3 * 5 * 4),
        Layer("partial", 5 * 5, 1, 9),
        Layer("b_DP", 9, 1, 9, count=8),
    ]


@pytest.mark.parametrize(
    "text, names",
    [
        ("M,N,K\n8,32,16\n\n8,16,32", ["layer 1", "layer 2"]),
        ("Count,M,N,K\n2,8,32,16", ["layer 1"]),
        ("Operator,M,N,K\nup,8,32,16", ["up"]),
    ],
)
def test_a_size_is_never_taken_for_a_name(text, names):
    assert [layer.name for layer in parse_layers(text, "a.csv")] == names


def test_a_second_stride():
    assert parse_layers(CONVOLUTION + "a, 9, 9, 3, 3, 1, 1, 2, 2", "a.csv")[0].m == 4 * 4
    header = "Name,IFMAP H,IFMAP W,Filter H,Filter W,# Channels,# Filters,Stride,Stride Width\n"
    assert parse_layers(header + "a, 9, 9, 3, 3, 1, 5, 2, 1", "a.csv") == [Layer("a", 4 * 7, 5, 9)]


def test_a_title_between_layers_is_passed_over_aloud():
    with pytest.warns(UserWarning, match="a.csv:3: 'Block 2' is taken for a title"):
        assert len(parse_layers("Layer,M,N,K\na,1,2,3\nBlock 2,\nb,1,2,3", "a.csv")) == 2


@pytest.mark.parametrize(
    "text, message",
    [
        ("Layer,M,N,K\n\na,1,2", "a.csv:3: k is ''"),
        ("Layer,M,N,K\na,0,2,3", "m is '0'"),
        ("Layer,M,N,K\na,#DIV/0!,2,3\nb,1,2,3", "m is '#DIV/0!'"),
        ("Layer,M,N,K,Count\na,1,2,3,#N/A", "count is '#N/A'"),
        ("Layer;M;N;K\na;1.000;2;3", "m is '1.000'"),
        ("Layer,M,N,K\na,12,544,64,147", "5 cells under 4 columns"),
        (CONVOLUTION + "a,7,7,1,1,1,280,64,1", "9 cells under 8 columns"),
        ("Layer,M,N,K\na,1,2,3\nb;1;2;3", "a.csv:3: m is ''"),
        ("Layer,M,N,K,M\na,1,2,3,4", "named twice"),
        ("Layer,M,N,K,Batch,Batch\na,1,2,3,4,5", "named twice"),
        (CONVOLUTION.replace("Strides", "Strides, Stride Width, Stride Width"), "named twice"),
        (CONVOLUTION.replace("Strides", "Strides, IFMAP Width"), "named twice"),
        ("Layer,M,N,K,Sparsity\na,1,2,3,2:4", "dense"),
        (CONVOLUTION + "a,2,2,3,3,1,1,1", "larger than the input"),
        ("Layer,M,N,K\na,1,2,3\nTotal,1,2,3", "may be a total"),
        ("Layer,M,N,K\n", "has no layer"),
        ("a,b\n1,2", "the columns must be"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        parse_layers(text, "a.csv")


@pytest.mark.parametrize(
    "name, macs",
    [("resnet18", 1_814_073_344), ("bert_base", 12 * 128 * 768 * (12 * 768 + 2 * 128))],
)
def test_shipped_networks(name, macs, tmp_path):
    layers = parse_layers((SHIPPED / f"{name}.csv").read_text(), name)
    assert sum(layer.m * layer.n * layer.k * layer.count for layer in layers) == macs
    assert len(load_kernels(name, tmp_path)) == len(layers)


@pytest.mark.parametrize(
    "right, doubled",
    [
        ("IFMAP Height", "IFMAP Width"),
        ("IFMAP Width", "IFMAP Height"),
        ("Filter Height", "Filter Width"),
    ],
)
def test_a_side_that_is_named_twice_is_the_height_and_then_the_width(right, doubled):
    text = CONVOLUTION.replace(right, doubled) + "a, 10, 8, 3, 1, 2, 4, 1,"
    assert parse_layers(text, "a.csv") == [Layer("a", 8 * 8, 4, 3 * 2)]
