"""Loop kernels in the style of PolyBench, written from their maths, with sides of n and m."""

from affine_text import Function

KERNELS = {}


def kernel(element_type="i32"):
    def register(body):
        def text(n, m):
            function = Function(body.__name__, element_type)
            body(function, n, m)
            return str(function)

        KERNELS[body.__name__] = text
        return text

    return register


@kernel()
def scaled_gemm(f, n, m):
    alpha, beta = f.scalar(), f.scalar()
    a, b, c = f.array(n, m), f.array(m, n + 2), f.array(n, n + 2)
    for i in f.range(n):
        for j in f.range(n + 2):
            c[i, j] *= beta
        for k, j in f.grid(m, n + 2):
            c[i, j] += alpha * a[i, k] * b[k, j]


@kernel()
def gemver(f, n, m):
    alpha, a = f.scalar(), f.array(n, n)
    u1, v1, u2, v2, w, x, y, z = (f.array(n) for _ in range(8))
    for i, j in f.grid(n, n):
        a[i, j] = a[i, j] + u1[i] * v1[j] + u2[i] * v2[j]
    for i, j in f.grid(n, n):
        x[i] += alpha * a[j, i] * y[j]
    for i in f.range(n):
        x[i] += z[i]
    for i, j in f.grid(n, n):
        w[i] += alpha * a[i, j] * x[j]


@kernel("f32")
def gesummv(f, n, m):
    alpha, beta = f.scalar(), f.scalar()
    a, b, x, y, partial = f.array(n, m), f.array(n, m), f.array(m), f.array(n), f.array(n)
    for i in f.range(n):
        partial[i] = y[i] = 0
        for j in f.range(m):
            partial[i] += a[i, j] * x[j]
            y[i] += b[i, j] * x[j]
        y[i] = alpha * partial[i] + beta * y[i]


@kernel()
def symm(f, n, m):
    alpha, a, b, c, dot = f.scalar(), f.array(n, n), f.array(n, m), f.array(n, m), f.local()
    for i, j in f.grid(n, m):
        dot[()] = 0
        for k in f.range(i):
            c[k, j] += alpha * b[i, j] * a[i, k]
            dot[()] += b[k, j] * a[i, k]
        c[i, j] = c[i, j] * 3 + alpha * b[i, j] * a[i, i] + alpha * dot[()]


@kernel()
def syr2k(f, n, m):
    alpha, a, b, c = f.scalar(), f.array(n, m), f.array(n, m), f.array(n, n)
    for i in f.range(n):
        for j in f.range(i + 1):
            c[i, j] *= 3
        for k in f.range(m):
            for j in f.range(i + 1):
                c[i, j] += a[j, k] * alpha * b[i, k] + b[j, k] * alpha * a[i, k]


@kernel()
def trmm(f, n, m):
    alpha, a, b = f.scalar(), f.array(n, n), f.array(n, m)
    for i, j in f.grid(n, m):
        for k in f.range(i + 1, n):
            b[i, j] += a[k, i] * b[k, j]
        b[i, j] *= alpha


@kernel()
def doitgen(f, n, m):
    a, c, total = f.array(3, n, m), f.array(m, m), f.array(m)
    for r, q in f.grid(3, n):
        for p in f.range(m):
            total[p] = 0
            for s in f.range(m):
                total[p] += a[r, q, s] * c[s, p]
        for p in f.range(m):
            a[r, q, p] = total[p]


@kernel("f32")
def covariance(f, n, m):
    data, cov, mean = f.array(n, m), f.array(m, m), f.array(m)
    for j in f.range(m):
        mean[j] = 0
        for i in f.range(n):
            mean[j] += data[i, j]
        mean[j] /= n
    for i, j in f.grid(n, m):
        data[i, j] -= mean[j]
    for i in f.range(m):
        for j in f.range(i, m):
            cov[i, j] = 0
            for k in f.range(n):
                cov[i, j] += data[k, i] * data[k, j]
            cov[i, j] /= n
            cov[j, i] = cov[i, j]


@kernel()
def lu(f, n, m):
    a = f.array(n, n)
    for i in f.range(n):
        for j in f.range(i):
            for k in f.range(j):
                a[i, j] -= a[i, k] * a[k, j]
            a[i, j] *= a[j, j]
        for j in f.range(i, n):
            for k in f.range(i):
                a[i, j] -= a[i, k] * a[k, j]


@kernel("f32")
def cholesky(f, n, m):
    a = f.array(n, n)
    for i in f.range(n):
        for j in f.range(i):
            for k in f.range(j):
                a[i, j] -= a[i, k] * a[j, k]
            a[i, j] /= a[j, j]
        for k in f.range(i):
            a[i, i] += a[i, k] * a[i, k]
        a[i, i] += 9


@kernel()
def back_substitution(f, n, m):
    a, x, y, rest = f.array(n, n), f.array(n), f.array(n), f.local()
    for up in f.range(n):
        i = n - 1 - up
        rest[()] = y[i]
        for j in f.range(i + 1, n):
            rest[()] -= a[i, j] * x[j]
        x[i] = rest[()] * a[i, i]


@kernel()
def durbin(f, n, m):
    r, y, z, alpha, total = f.array(n), f.array(n), f.local(n), f.local(), f.local()
    y[0] = alpha[()] = r[0]
    for k in f.range(1, n):
        total[()] = 0
        for i in f.range(k):
            total[()] += r[k - i - 1] * y[i]
        alpha[()] = (r[k] + total[()]) * 3 + alpha[()]
        for i in f.range(k):
            z[i] = y[i] + alpha[()] * y[k - i - 1]
        for i in f.range(k):
            y[i] = z[i]
        y[k] = alpha[()]


@kernel()
def gram_schmidt(f, n, m):
    a, r, q, norm = f.array(n, m), f.array(m, m), f.array(n, m), f.local()
    for k in f.range(m):
        norm[()] = 0
        for i in f.range(n):
            norm[()] += a[i, k] * a[i, k]
        r[k, k] = norm[()]
        for i in f.range(n):
            q[i, k] = a[i, k] + r[k, k]
        for j in f.range(k + 1, m):
            r[k, j] = 0
            for i in f.range(n):
                r[k, j] += q[i, k] * a[i, j]
            for i in f.range(n):
                a[i, j] -= q[i, k] * r[k, j]


@kernel()
def floyd_warshall(f, n, m):
    path = f.array(n, n)
    for k, i, j in f.grid(n, n, n):
        path[i, j] = path[i, j].min(path[i, k] + path[k, j])


@kernel()
def nussinov(f, n, m):
    bases, table = f.array(n), f.array(n, n)
    for up in f.range(n):
        i = n - 1 - up
        for j in f.range(i + 1, n):
            table[i, j] = table[i, j].max(table[i, j - 1])
            table[i, j] = table[i, j].max(table[i + 1, j])
            with f.when(f"{j - i - 2} >= 0"):
                table[i, j] = table[i, j].max(table[i + 1, j - 1] + (bases[i] + bases[j] & 1))
            with f.otherwise():
                table[i, j] = table[i, j].max(table[i + 1, j - 1])
            for k in f.range(i + 1, j):
                table[i, j] = table[i, j].max(table[i, k] + table[k + 1, j])


@kernel()
def edit_distance(f, n, m):
    a, b, d = f.array(n), f.array(m), f.array(n + 1, m + 1)
    for i, j in f.grid(n, m):
        d[i + 1, j + 1] = (d[i, j + 1].min(d[i + 1, j]) + 1).min(d[i, j] + (a[i] - b[j] & 1))


@kernel("f32")
def seidel(f, n, m):
    a = f.array(n + 2, m + 2)
    for _, i, j in f.grid(2, n, m):
        first, *others = (a[i + y, j + x] for y in range(3) for x in range(3))
        a[i + 1, j + 1] = sum(others, first) / 9


@kernel("f32")
def fdtd(f, n, m):
    ex, ey, hz, source = f.array(n, m), f.array(n, m), f.array(n, m), f.array(3)
    for t in f.range(3):
        for j in f.range(m):
            ey[0, j] = source[t]
        for i, j in f.grid(n - 1, m):
            ey[i + 1, j] -= (hz[i + 1, j] - hz[i, j]) * 0.5
        for i, j in f.grid(n, m - 1):
            ex[i, j + 1] -= (hz[i, j + 1] - hz[i, j]) * 0.5
        for i, j in f.grid(n - 1, m - 1):
            hz[i, j] -= (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j]) * 0.7


@kernel("f32")
def heat(f, n, m):
    a, b = f.array(5, n + 2, m + 2), f.array(5, n + 2, m + 2)
    for _ in f.range(2):
        for old, new in ((a, b), (b, a)):
            for i, j, k in f.grid(3, n, m):
                centre = total = old[i + 1, j + 1, k + 1]
                for z, y, x in ((1, 0, 0), (0, 1, 0), (0, 0, 1)):
                    ahead = old[i + 1 + z, j + 1 + y, k + 1 + x]
                    total += (ahead - centre * 2 + old[i + 1 - z, j + 1 - y, k + 1 - x]) * 0.125
                new[i + 1, j + 1, k + 1] = total


@kernel()
def adi(f, n, m):
    u, v, p, q = (f.array(n + 2, n + 2) for _ in range(4))
    for _ in f.range(2):
        for i in f.range(1, n + 1):
            v[0, i] = q[i, 0] = 1
            p[i, 0] = 0
            for j in f.range(1, n + 1):
                p[i, j] = p[i, j - 1] * 3 + 5
                q[i, j] = (u[j, i - 1] + u[j, i] * 7 - u[j, i + 1] - q[i, j - 1]) * p[i, j - 1]
            v[n + 1, i] = 1
            for down in f.range(n):
                j = n - down
                v[j, i] = p[i, j] * v[j + 1, i] + q[i, j]
        for i, j in f.grid(n + 2, n + 2):
            u[i, j] = v[j, i]


@kernel()
def deriche(f, n, m):
    image, out = f.array(n, m), f.array(n, m)
    y1, y2, x1 = f.local(), f.local(), f.local()
    for j in f.range(m):
        y1[()] = y2[()] = x1[()] = 0
        for i in f.range(n):
            out[i, j] = image[i, j] * 3 + x1[()] * 5 + y1[()] * 7 + y2[()] * 9
            x1[()] = image[i, j]
            y2[()] = y1[()]
            y1[()] = out[i, j]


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
