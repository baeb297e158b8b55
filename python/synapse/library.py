"""Ready-made TileArray programs."""

from synapse.language import Tensor, TileArray, i32, load, mac, store
from synapse.language.tile_array_program import TileArrayValue


def ws_gemm(A: Tensor, B: Tensor, C: Tensor) -> None:
    """C = A B, with all of B stationary. A K x N matrix B takes N + 1 columns and K + 1 rows."""
    depth, width = B.type.shape
    if (A.type.shape[1:], C.type.shape) != ((depth,), (A.type.shape[0], width)):
        raise ValueError(f"{A.type} times {B.type} is not {C.type}")
    array = TileArray(width + 1, depth + 1)
    sums: dict[int, TileArrayValue] = {}
    for k in range(depth):
        a = load(A[:, k], tile=array[0, depth - k])
        for n in range(width):
            sums[n], a = mac(a, sums.get(n), stationary=B[k, n], tile=array[n + 1, depth - k])
    for n, total in sums.items():
        store(total, target=C[:, n], tile=array[n + 1, 0])


def ws_gemm_3x3(A: Tensor, B: Tensor, C: Tensor) -> None:
    """`ws_gemm` at the size that fills Neura's reference array."""
    if any(tensor.type != i32[3, 3] for tensor in (A, B, C)):
        raise ValueError("ws_gemm_3x3 needs three tensors of i32[3, 3]; ws_gemm takes other sizes")
    ws_gemm(A, B, C)
