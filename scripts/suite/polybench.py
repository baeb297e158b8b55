"""The 30 kernels that PolyBench names, written from their maths, each with its medium size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from suite.affine_text import Array, Function, Index, Value

Body = Callable[..., None]


@dataclass(frozen=True)
class Kernel:
    body: Body
    element_type: str
    medium: tuple[int, ...]

    def text(self, *sizes: int) -> str:
        function = Function(self.body.__name__, self.element_type)
        self.body(function, *(sizes or self.medium))
        return str(function)


SUITE: dict[str, Kernel] = {}


def kernel(*medium: int, name: str = "", element_type: str = "f32") -> Callable[[Body], Body]:
    def register(body: Body) -> Body:
        SUITE[name or body.__name__.replace("_", "-")] = Kernel(body, element_type, medium)
        return body

    return register


def down(f: Function, first: int, end: int) -> Iterator[Index]:
    for step in f.range(end - first):
        yield end - 1 - step


def inside(f: Function, *sides: int) -> Iterator[tuple[Index, ...]]:
    """The points of a grid that are not on its border."""
    for point in f.grid(*(side - 2 for side in sides)):
        yield tuple(index + 1 for index in point)


def column_means(f: Function, data: Array, mean: Array) -> None:
    n, m = data.shape
    for j in f.range(m):
        mean[j] = 0
        for i in f.range(n):
            mean[j] += data[i, j]
        mean[j] /= n


def product(f: Function, out: Array, a: Array, b: Array) -> None:
    for i, j in f.grid(*out.shape):
        out[i, j] = 0
        for k in f.range(b.shape[0]):
            out[i, j] += a[i, k] * b[k, j]


@kernel(240, 260)
def correlation(f: Function, m: int, n: int) -> None:
    data, corr, mean, spread = f.array(n, m), f.array(m, m), f.array(m), f.array(m)
    column_means(f, data, mean)
    for j in f.range(m):
        spread[j] = 0
        for i in f.range(n):
            spread[j] += (data[i, j] - mean[j]) * (data[i, j] - mean[j])
        spread[j] /= n
        spread[j] = f.compute("sqrt", spread[j])
        spread[j] = f.compute("select", spread[j] < 0.1, 1, spread[j])
    for i, j in f.grid(n, m):
        data[i, j] -= mean[j]
        data[i, j] /= spread[j] * math.sqrt(n)
    for i in f.range(m - 1):
        corr[i, i] = 1
        for j in f.range(i + 1, m):
            corr[i, j] = 0
            for k in f.range(n):
                corr[i, j] += data[k, i] * data[k, j]
            corr[j, i] = corr[i, j]
    corr[m - 1, m - 1] = 1


@kernel(240, 260)
def covariance(f: Function, m: int, n: int) -> None:
    data, cov, mean = f.array(n, m), f.array(m, m), f.array(m)
    column_means(f, data, mean)
    for i, j in f.grid(n, m):
        data[i, j] -= mean[j]
    for i in f.range(m):
        for j in f.range(i, m):
            cov[i, j] = 0
            for k in f.range(n):
                cov[i, j] += data[k, i] * data[k, j]
            cov[i, j] /= n - 1
            cov[j, i] = cov[i, j]


@kernel(200, 220, 240)
def gemm(f: Function, m: int, n: int, depth: int) -> None:
    alpha, beta = f.scalar(), f.scalar()
    c, a, b = f.array(m, n), f.array(m, depth), f.array(depth, n)
    for i in f.range(m):
        for j in f.range(n):
            c[i, j] *= beta
        for k, j in f.grid(depth, n):
            c[i, j] += alpha * a[i, k] * b[k, j]


@kernel(400)
def gemver(f: Function, n: int) -> None:
    alpha, beta, a = f.scalar(), f.scalar(), f.array(n, n)
    u1, v1, u2, v2, w, x, y, z = (f.array(n) for _ in range(8))
    for i, j in f.grid(n, n):
        a[i, j] = a[i, j] + u1[i] * v1[j] + u2[i] * v2[j]
    for i, j in f.grid(n, n):
        x[i] += beta * a[j, i] * y[j]
    for i in f.range(n):
        x[i] += z[i]
    for i, j in f.grid(n, n):
        w[i] += alpha * a[i, j] * x[j]


@kernel(250)
def gesummv(f: Function, n: int) -> None:
    alpha, beta = f.scalar(), f.scalar()
    a, b, partial, x, y = f.array(n, n), f.array(n, n), f.array(n), f.array(n), f.array(n)
    for i in f.range(n):
        partial[i] = y[i] = 0
        for j in f.range(n):
            partial[i] += a[i, j] * x[j]
            y[i] += b[i, j] * x[j]
        y[i] = alpha * partial[i] + beta * y[i]


@kernel(200, 240)
def symm(f: Function, m: int, n: int) -> None:
    alpha, beta = f.scalar(), f.scalar()
    c, a, b, dot = f.array(m, n), f.array(m, m), f.array(m, n), f.local()
    for i, j in f.grid(m, n):
        dot[()] = 0
        for k in f.range(i):
            c[k, j] += alpha * b[i, j] * a[i, k]
            dot[()] += b[k, j] * a[i, k]
        c[i, j] = beta * c[i, j] + alpha * b[i, j] * a[i, i] + alpha * dot[()]


@kernel(200, 240)
def syr2k(f: Function, m: int, n: int) -> None:
    alpha, beta = f.scalar(), f.scalar()
    c, a, b = f.array(n, n), f.array(n, m), f.array(n, m)
    for i in f.range(n):
        for j in f.range(i + 1):
            c[i, j] *= beta
        for k, j in f.grid(m, i + 1):
            c[i, j] += a[j, k] * alpha * b[i, k] + b[j, k] * alpha * a[i, k]


@kernel(200, 240)
def syrk(f: Function, m: int, n: int) -> None:
    alpha, beta, c, a = f.scalar(), f.scalar(), f.array(n, n), f.array(n, m)
    for i in f.range(n):
        for j in f.range(i + 1):
            c[i, j] *= beta
        for k, j in f.grid(m, i + 1):
            c[i, j] += alpha * a[i, k] * a[j, k]


@kernel(200, 240)
def trmm(f: Function, m: int, n: int) -> None:
    alpha, a, b = f.scalar(), f.array(m, m), f.array(m, n)
    for i, j in f.grid(m, n):
        for k in f.range(i + 1, m):
            b[i, j] += a[k, i] * b[k, j]
        b[i, j] = alpha * b[i, j]


@kernel(180, 190, 210, 220, name="2mm")
def two_products(f: Function, m: int, middle: int, depth: int, n: int) -> None:
    alpha, beta = f.scalar(), f.scalar()
    ab, a, b = f.array(m, middle), f.array(m, depth), f.array(depth, middle)
    c, d = f.array(middle, n), f.array(m, n)
    for i, j in f.grid(m, middle):
        ab[i, j] = 0
        for k in f.range(depth):
            ab[i, j] += alpha * a[i, k] * b[k, j]
    for i, j in f.grid(m, n):
        d[i, j] *= beta
        for k in f.range(middle):
            d[i, j] += ab[i, k] * c[k, j]


@kernel(180, 190, 200, 210, 220, name="3mm")
def three_products(f: Function, m: int, middle: int, left: int, n: int, right: int) -> None:
    ab, a, b = f.array(m, middle), f.array(m, left), f.array(left, middle)
    cd, c, d = f.array(middle, n), f.array(middle, right), f.array(right, n)
    product(f, ab, a, b)
    product(f, cd, c, d)
    product(f, f.array(m, n), ab, cd)


@kernel(390, 410)
def atax(f: Function, m: int, n: int) -> None:
    a, x, y, ax = f.array(m, n), f.array(n), f.array(n), f.array(m)
    for j in f.range(n):
        y[j] = 0
    for i in f.range(m):
        ax[i] = 0
        for j in f.range(n):
            ax[i] += a[i, j] * x[j]
        for j in f.range(n):
            y[j] += a[i, j] * ax[i]


@kernel(390, 410)
def bicg(f: Function, m: int, n: int) -> None:
    a, s, q, p, r = f.array(n, m), f.array(m), f.array(n), f.array(m), f.array(n)
    for j in f.range(m):
        s[j] = 0
    for i in f.range(n):
        q[i] = 0
        for j in f.range(m):
            s[j] += r[i] * a[i, j]
            q[i] += a[i, j] * p[j]


@kernel(50, 40, 60)
def doitgen(f: Function, planes: int, rows: int, n: int) -> None:
    a, c, total = f.array(planes, rows, n), f.array(n, n), f.array(n)
    for r, q in f.grid(planes, rows):
        for p in f.range(n):
            total[p] = 0
            for s in f.range(n):
                total[p] += a[r, q, s] * c[s, p]
        for p in f.range(n):
            a[r, q, p] = total[p]


@kernel(400)
def mvt(f: Function, n: int) -> None:
    x1, x2, y1, y2, a = f.array(n), f.array(n), f.array(n), f.array(n), f.array(n, n)
    for i, j in f.grid(n, n):
        x1[i] += a[i, j] * y1[j]
    for i, j in f.grid(n, n):
        x2[i] += a[j, i] * y2[j]


@kernel(400)
def cholesky(f: Function, n: int) -> None:
    a = f.array(n, n)
    for i in f.range(n):
        for j in f.range(i):
            for k in f.range(j):
                a[i, j] -= a[i, k] * a[j, k]
            a[i, j] /= a[j, j]
        for k in f.range(i):
            a[i, i] -= a[i, k] * a[i, k]
        a[i, i] = f.compute("sqrt", a[i, i])


@kernel(400)
def durbin(f: Function, n: int) -> None:
    r, y, z = f.array(n), f.array(n), f.local(n)
    alpha, beta, total = f.local(), f.local(), f.local()
    y[0] = alpha[()] = r[0] * -1
    beta[()] = 1
    for k in f.range(1, n):
        beta[()] *= f.operand(1) - alpha[()] * alpha[()]
        total[()] = 0
        for i in f.range(k):
            total[()] += r[k - i - 1] * y[i]
        alpha[()] = (r[k] + total[()]) * -1 / beta[()]
        for i in f.range(k):
            z[i] = y[i] + alpha[()] * y[k - i - 1]
        for i in f.range(k):
            y[i] = z[i]
        y[k] = alpha[()]


@kernel(200, 240)
def gramschmidt(f: Function, m: int, n: int) -> None:
    a, r, q, norm = f.array(m, n), f.array(n, n), f.array(m, n), f.local()
    for k in f.range(n):
        norm[()] = 0
        for i in f.range(m):
            norm[()] += a[i, k] * a[i, k]
        r[k, k] = f.compute("sqrt", norm[()])
        for i in f.range(m):
            q[i, k] = a[i, k] / r[k, k]
        for j in f.range(k + 1, n):
            r[k, j] = 0
            for i in f.range(m):
                r[k, j] += q[i, k] * a[i, j]
            for i in f.range(m):
                a[i, j] -= q[i, k] * r[k, j]


@kernel(400)
def lu(f: Function, n: int) -> None:
    a = f.array(n, n)
    for i in f.range(n):
        for j in f.range(i):
            for k in f.range(j):
                a[i, j] -= a[i, k] * a[k, j]
            a[i, j] /= a[j, j]
        for j in f.range(i, n):
            for k in f.range(i):
                a[i, j] -= a[i, k] * a[k, j]


@kernel(400)
def ludcmp(f: Function, n: int) -> None:
    a, b, x, y, rest = f.array(n, n), f.array(n), f.array(n), f.array(n), f.local()
    for i in f.range(n):
        for j in f.range(i):
            rest[()] = a[i, j]
            for k in f.range(j):
                rest[()] -= a[i, k] * a[k, j]
            a[i, j] = rest[()] / a[j, j]
        for j in f.range(i, n):
            rest[()] = a[i, j]
            for k in f.range(i):
                rest[()] -= a[i, k] * a[k, j]
            a[i, j] = rest[()]
    for i in f.range(n):
        rest[()] = b[i]
        for j in f.range(i):
            rest[()] -= a[i, j] * y[j]
        y[i] = rest[()]
    for i in down(f, 0, n):
        rest[()] = y[i]
        for j in f.range(i + 1, n):
            rest[()] -= a[i, j] * x[j]
        x[i] = rest[()] / a[i, i]


@kernel(400)
def trisolv(f: Function, n: int) -> None:
    lower, x, b = f.array(n, n), f.array(n), f.array(n)
    for i in f.range(n):
        x[i] = b[i]
        for j in f.range(i):
            x[i] -= lower[i, j] * x[j]
        x[i] /= lower[i, i]


@kernel(720, 480)
def deriche(f: Function, width: int, height: int) -> None:
    image, out, forward, backward = (f.array(width, height) for _ in range(4))
    x1, x2, y1, y2 = (f.local() for _ in range(4))
    decay = math.exp(-0.25)
    gain = (1 - decay) ** 2 / (1 + 0.5 * decay - decay**2)

    def smooth(source: Array, is_transposed: bool) -> None:
        """A causal and an anticausal filter of the second order along each line, and their sum."""
        lines, length = (height, width) if is_transposed else (width, height)
        for line in f.range(lines):
            y1[()] = y2[()] = x1[()] = 0
            for place in f.range(length):
                at = (place, line) if is_transposed else (line, place)
                fed = source[at] * gain + x1[()] * (-0.75 * gain * decay)
                forward[at] = fed + y1[()] * (2 * decay) + y2[()] * -(decay**2)
                x1[()], y2[()] = source[at], y1[()]
                y1[()] = forward[at]
        for line in f.range(lines):
            y1[()] = y2[()] = x1[()] = x2[()] = 0
            for place in down(f, 0, length):
                at = (place, line) if is_transposed else (line, place)
                fed = x1[()] * (1.25 * gain * decay) + x2[()] * (-gain * decay**2)
                backward[at] = fed + y1[()] * (2 * decay) + y2[()] * -(decay**2)
                x2[()] = x1[()]
                x1[()], y2[()] = source[at], y1[()]
                y1[()] = backward[at]
        for i, j in f.grid(width, height):
            out[i, j] = forward[i, j] + backward[i, j]

    smooth(image, False)
    smooth(out, True)


@kernel(500, element_type="i32")
def floyd_warshall(f: Function, n: int) -> None:
    path = f.array(n, n)
    for k, i, j in f.grid(n, n, n):
        path[i, j] = path[i, j].min(path[i, k] + path[k, j])


@kernel(500, element_type="i32")
def nussinov(f: Function, n: int) -> None:
    bases, table = f.array(n), f.array(n, n)
    for i in down(f, 0, n):
        for j in f.range(i + 1, n):
            table[i, j] = table[i, j].max(table[i, j - 1])
            table[i, j] = table[i, j].max(table[i + 1, j])
            with f.when(f"{j - i - 2} >= 0"):
                pairs = f.compute("select", (bases[i] + bases[j]).equals(3), 1, 0)
                table[i, j] = table[i, j].max(table[i + 1, j - 1] + pairs)
            with f.otherwise():
                table[i, j] = table[i, j].max(table[i + 1, j - 1])
            for k in f.range(i + 1, j):
                table[i, j] = table[i, j].max(table[i, k] + table[k + 1, j])


@kernel(100, 200)
def adi(f: Function, steps: int, n: int) -> None:
    u, v, p, q = (f.array(n, n) for _ in range(4))
    rate = n * n / steps

    def sweep(old: Array, new: Array, own: float, across: float, by_columns: bool) -> None:
        """Solves a tridiagonal system along each line, by elimination and substitution."""

        def at(line: Index, place: Index | int) -> tuple[Index | int, Index | int]:
            return (place, line) if by_columns else (line, place)

        def pivot(i: Index, j: Index) -> Value:
            return p[i, j - 1] * (-own / 2) + (1 + own)

        for i in f.range(1, n - 1):
            new[at(i, 0)] = 1
            p[i, 0] = 0
            q[i, 0] = new[at(i, 0)]
            for j in f.range(1, n - 1):
                p[i, j] = f.operand(own / 2) / pivot(i, j)
                right = old[at(i - 1, j)] * (across / 2) + old[at(i, j)] * (1 - across)
                right = right + old[at(i + 1, j)] * (across / 2)
                q[i, j] = (right + q[i, j - 1] * (own / 2)) / pivot(i, j)
            new[at(i, n - 1)] = 1
            for j in down(f, 1, n - 1):
                new[at(i, j)] = p[i, j] * new[at(i, j + 1)] + q[i, j]

    for _ in f.range(steps):
        sweep(u, v, 2 * rate, rate, True)
        sweep(v, u, rate, 2 * rate, False)


@kernel(100, 200, 240)
def fdtd_2d(f: Function, steps: int, n: int, m: int) -> None:
    ex, ey, hz, source = f.array(n, m), f.array(n, m), f.array(n, m), f.array(steps)
    for t in f.range(steps):
        for j in f.range(m):
            ey[0, j] = source[t]
        for i in f.range(1, n):
            for j in f.range(m):
                ey[i, j] -= (hz[i, j] - hz[i - 1, j]) * 0.5
        for i in f.range(n):
            for j in f.range(1, m):
                ex[i, j] -= (hz[i, j] - hz[i, j - 1]) * 0.5
        for i, j in f.grid(n - 1, m - 1):
            hz[i, j] -= (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j]) * 0.7


@kernel(100, 40)
def heat_3d(f: Function, steps: int, n: int) -> None:
    a, b = f.array(n, n, n), f.array(n, n, n)
    for _ in f.range(steps):
        for old, new in ((a, b), (b, a)):
            for i, j, k in inside(f, n, n, n):
                first, second, third = (
                    (old[i + z, j + y, k + x] - old[i, j, k] * 2 + old[i - z, j - y, k - x]) * 0.125
                    for z, y, x in ((1, 0, 0), (0, 1, 0), (0, 0, 1))
                )
                new[i, j, k] = first + second + third + old[i, j, k]


@kernel(100, 400)
def jacobi_1d(f: Function, steps: int, n: int) -> None:
    a, b = f.array(n), f.array(n)
    for _ in f.range(steps):
        for old, new in ((a, b), (b, a)):
            for i in f.range(1, n - 1):
                new[i] = (old[i - 1] + old[i] + old[i + 1]) * 0.33333


@kernel(100, 250)
def jacobi_2d(f: Function, steps: int, n: int) -> None:
    a, b = f.array(n, n), f.array(n, n)
    for _ in f.range(steps):
        for old, new in ((a, b), (b, a)):
            for i, j in inside(f, n, n):
                row = old[i, j] + old[i, j - 1] + old[i, j + 1]
                new[i, j] = (row + old[i + 1, j] + old[i - 1, j]) * 0.2


@kernel(100, 400)
def seidel_2d(f: Function, steps: int, n: int) -> None:
    a = f.array(n, n)
    for _ in f.range(steps):
        for i, j in inside(f, n, n):
            first, *others = (a[i + y, j + x] for y in (-1, 0, 1) for x in (-1, 0, 1))
            a[i, j] = sum(others, first) / 9
