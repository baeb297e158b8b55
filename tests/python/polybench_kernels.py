"""Loop kernels in the style of PolyBench, written from their maths, with sides of n and m."""

from suite.affine_text import Function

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
