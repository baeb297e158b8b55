"""Kernels with awkward subscripts, bounds and conditions. `KERNELS` has PolyBench's too."""

from polybench_kernels import KERNELS, kernel

__all__ = ["KERNELS"]


@kernel()
def transpose_in_place(f, n, m):
    a = f.array(n, n)
    for i in f.range(n):
        for j in f.range(i):
            a[i, j], a[j, i] = a[j, i], a[i, j]


@kernel()
def reverse_in_place(f, n, m):
    x = f.array(n * m)
    for i in f.range(n * m // 2):
        x[i], x[n * m - 1 - i] = x[n * m - 1 - i], x[i]


@kernel()
def bubble_sort(f, n, m):
    x = f.array(n)
    for i in f.range(n):
        for j in f.range(n - 1 - i):
            left, right = x[j], x[j + 1]
            with f.when(right < left):
                x[j], x[j + 1] = right, left


@kernel()
def flat_gemm(f, n, m):
    a, b, c = f.array(n * m), f.array(m * n), f.array(n * n)
    for i, j, k in f.grid(n, n, m):
        c[i * n + j] += a[i * m + k] * b[k * n + j]


@kernel()
def polynomial_product(f, n, m):
    a, b, c = f.array(n * 9), f.array(m), f.array(n * 9 + m)
    for i, j in f.grid(n * 9, m):
        c[i + j] += a[i] * b[j]


@kernel()
def upsample(f, n, m):
    small, large = f.array(n, m), f.array(2 * n, 3 * m)
    for i, j in f.grid(2 * n, 3 * m):
        large[i, j] = small[i // 2, j // 3] + (i + j) % 2


@kernel()
def rotate(f, n, m):
    x, y = f.array(n * m), f.array(n * m)
    for i in f.range(n * m):
        y[i] = x[(i + m) % (n * m)]


@kernel()
def padded_blur(f, n, m):
    image, out = f.array(n, m), f.array(n, m)
    for i, j in f.grid(n, m):
        out[i, j] = 0
        for r, s in f.grid(3, 3):
            y, x = i + r - 1, j + s - 1
            with f.when(f"{y} >= 0, {x} >= 0, {n - 1 - y} >= 0, {m - 1 - x} >= 0"):
                out[i, j] += image[y, x]


@kernel()
def gather_rows(f, n, m):
    table, keys, out = f.array(8, 5), f.array(n * m), f.array(n * m, 5)
    for i, j in f.grid(n * m, 5):
        out[i, j] = table[keys[i] & 7, j]


@kernel()
def arg_max(f, n, m):
    a, best, where = f.array(n, m), f.array(n), f.array(n)
    for i, j in f.grid(n, m):
        with f.when(best[i] < a[i, j]):
            best[i] = a[i, j]
            where[i] = j


@kernel()
def nested_conditions(f, n, m):
    x, y, counts = f.array(n * m), f.array(n * m), f.array(2)
    for i in f.range(n * m):
        with f.when(x[i] < 0):
            with f.when(y[i] < -99):
                y[i] = x[i] * 3
                counts[0] += 1
            with f.otherwise():
                y[i] = x[i] - 7
        with f.otherwise():
            with f.when(y[i] < 99):
                y[i] = x[i] & 5
            with f.otherwise():
                counts[1] += x[i]


@kernel()
def compact(f, n, m):
    x, kept, count = f.array(n * m), f.array(64), f.array()
    count[()] = 0
    for i in f.range(n * m):
        with f.when(x[i] < 0):
            kept[count[()] & 63] = x[i]
            count[()] += 1


@kernel()
def diagonals(f, n, m):
    a, b, trace = f.array(n, n), f.array(n, n), f.array()
    for i in f.range(n):
        trace[()] += a[i, i]
        b[i, n - 1 - i] = a[n - 1 - i, i]


@kernel()
def unrolled_by_hand(f, n, m):
    a, b, c = f.array(n, m), f.array(m, 4 * n), f.array(n, 4 * n)
    for i, k in f.grid(n, m):
        for j in f.range(0, 4 * n, 4):
            for lane in range(4):
                c[i, j + lane] += a[i, k] * b[k, j + lane]


@kernel("f32")
def periodic_stencil(f, n, m):
    old, new = f.array(n, m), f.array(n, m)
    for i, j in f.grid(n, m):
        across = old[i, (j + 1) % m] + old[i, (j + m - 1) % m]
        new[i, j] = across + old[(i + 1) % n, j] + old[(i + n - 1) % n, j] - old[i, j] * 4


@kernel()
def rotate_into(f, n, m):
    x, y = f.array(n * m), f.array(n * m)
    for i in f.range(n * m):
        y[(i + n) % (n * m)] += x[i]


@kernel()
def shuffle(f, n, m):
    x, y = f.array(n * m), f.array(n * m)
    for i in f.range(n * m):
        y[i] = x[i * 7 % (n * m)]


@kernel()
def embedding(f, n, m):
    table, keys, out = f.array(n * m, 3), f.array(n), f.array(n, 3)
    for i, j in f.grid(n, 3):
        out[i, j] = table[keys[i], j]


@kernel()
def scatter(f, n, m):
    keys, x, y = f.array(n * m), f.array(n * m), f.array(n * m)
    for i in f.range(n * m):
        y[keys[i]] = x[i]


@kernel("i16")
def row_histograms(f, n, m):
    image, bins = f.array(n, m), f.array(n, m)
    for i, j in f.grid(n, m):
        bins[i, image[i, j]] += 1


@kernel()
def sparse_product(f, n, m):
    rows, columns, values = (f.array(n * 9) for _ in range(3))
    x, y = f.array(n * m), f.array(n * m)
    for i in f.range(n * 9):
        row = rows[i]
        y[row] += values[i] * x[columns[i]]


@kernel()
def gathered_recurrence(f, n, m):
    table, keys, y = f.array(n * m), f.array(n), f.array(n + 1)
    for i in f.range(n):
        y[i + 1] = y[i] * 3 + table[keys[i]]


@kernel()
def gather_in_place(f, n, m):
    a, b = f.array(n, m), f.array(n, m)
    for i, j in f.grid(n, m):
        a[i, j] = b[i, a[i, j]]


@kernel()
def tiled_gemm(f, n, m):
    a, b, c = f.array(n, m), f.array(m, n), f.array(n, n)
    for rows in f.range(0, n, 8):
        for columns in f.range(0, n, 5):
            for depth in f.range(0, m, 4):
                for i in f.range(rows, [rows + 8, n]):
                    for j in f.range(columns, [columns + 5, n]):
                        for k in f.range(depth, [depth + 4, m]):
                            c[i, j] += a[i, k] * b[k, j]


@kernel()
def banded_product(f, n, m):
    a, x, y = f.array(n, n), f.array(n), f.array(n)
    for i in f.range(n):
        y[i] = 0
        for j in f.range([0, i - 2], [i + 4, n]):
            y[i] += a[i, j] * x[j]


@kernel()
def wavefront(f, n, m):
    a = f.array(n + 1, m + 1)
    for diagonal in f.range(n + m - 1):
        for i in f.range([0, diagonal - (m - 1)], [diagonal + 1, n]):
            j = diagonal - i
            a[i + 1, j + 1] = a[i, j + 1].max(a[i + 1, j]) + a[i, j]


@kernel()
def eight_loops(f, n, m):
    image, weights, out = f.array(2, 2, n + 2, m + 1), f.array(2, 2, 2, 3, 2), f.array(2, 4, n, m)
    for b, group, o, y, x, c, r, s in f.grid(2, 2, 2, n, m, 2, 3, 2):
        element = (b, group * 2 + o, y, x)
        out[element] = out[element].max(image[b, c, y + r, x + s] + weights[group, o, c, r, s])
