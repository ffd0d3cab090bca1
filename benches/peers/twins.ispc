// The kernels as an ISPC programmer would write them. Each does the part `from..to` of its outer loop.
#define TWIN(name) export void name(uniform int from, uniform int to, uniform int n, uniform int part, void *uniform arrays[])
#define ARRAY(type, name, position) uniform type *uniform name = (uniform type *uniform)arrays[position]

TWIN(saxpy) {
    ARRAY(float, x, 0); ARRAY(float, y, 1);
    foreach (i = from ... to) y[i] += 2.0f * x[i];
}

TWIN(dot) {
    ARRAY(float, x, 0); ARRAY(float, y, 1); ARRAY(double, partial, 2);
    float own = 0;
    foreach (i = from ... to) own += x[i] * y[i];
    partial[part] = reduce_add(own);
}

static inline float cumulative(float x) {
    float t = 1.0f / (1.0f + 0.2316419f * abs(x));
    float series = ((((1.3302745f * t - 1.821256f) * t + 1.7814779f) * t - 0.35656378f) * t + 0.31938153f) * t;
    float beyond = series * exp(-0.5f * x * x) * 0.3989423f;
    return select(x > 0, 1.0f - beyond, beyond);
}

TWIN(black_scholes) {
    ARRAY(float, draws, 0); ARRAY(float, calls, 1);
    foreach (i = from ... to) {
        float price = 90.0f * draws[i] + 10.0f, term = 9.0f * draws[i] + 1.0f;
        float deviation = sqrt(term) * 0.3f;
        float upper = (log(price * 0.02f) + term * 0.065f) / deviation;
        calls[i] = price * cumulative(upper) - exp(term * -0.02f) * 50.0f * cumulative(upper - deviation);
    }
}

TWIN(mandelbrot) {
    ARRAY(uint32, steps, 0);
    for (uniform int r = from; r < to; r++) foreach (c = 0 ... n) {
        float re = 0, im = 0, shift = 3.0f * c / n - 2.0f;
        int taken = 0;
        for (uniform int round = 0; round < 256; round++) {
            if (re * re + im * im > 4.0f) break;
            taken++;
            unmasked {
                float square = re * re - im * im;
                im = 2.0f * re * im + (3.0f * r / n - 1.5f);
                re = square + shift;
            }
        }
        steps[r * n + c] = taken;
    }
}

TWIN(nbody) {
    ARRAY(float, bodies, 0); ARRAY(float, accelerations, 1);
    foreach (own = from ... to) {
        float<3> here = {bodies[4 * own], bodies[4 * own + 1], bodies[4 * own + 2]}, total = {0, 0, 0};
        for (uniform int at = 0; at < 4 * n; at += 4) {
            float<3> gap = {bodies[at] - here.x, bodies[at + 1] - here.y, bodies[at + 2] - here.z};
            float square = 0.01f + gap.x * gap.x + gap.y * gap.y + gap.z * gap.z;
            total += gap * (bodies[at + 3] / (square * sqrt(square)));
        }
        for (uniform int axis = 0; axis < 3; axis++) accelerations[3 * own + axis] = total[axis];
    }
}

#define PRODUCT(name, type) TWIN(name) { \
    ARRAY(type, a, 0); ARRAY(type, b, 1); ARRAY(type, c, 2); \
    for (uniform int r = from; r < to; r++) foreach (j = 0 ... n) { \
        type total = 0; \
        for (uniform int k = 0; k < n; k++) total += a[r * n + k] * b[k * n + j]; \
        c[r * n + j] = total; \
    } \
}
PRODUCT(sgemm, float)
PRODUCT(dgemm, double)

TWIN(dft) {
    ARRAY(float, signal, 0); ARRAY(float, spectrum, 1);
    foreach (k = from ... to) {
        float re = 0, im = 0, sine, cosine;
        int turn = 0;
        for (uniform int t = 0; t < n; t++) {
            sincos(turn * (6.2831855f / n), &sine, &cosine);
            re += signal[t] * cosine;
            im -= signal[t] * sine;
            turn = select(turn + k >= n, turn + k - n, turn + k);
        }
        spectrum[2 * k] = re;
        spectrum[2 * k + 1] = im;
    }
}

TWIN(blur) {
    ARRAY(float, image, 0); ARRAY(float, blurred, 1);
    for (uniform int r = max(from, 2); r < min(to, n - 2); r++) foreach (c = 2 ... n - 2) {
        float total = 0;
        for (uniform int near = r - 2; near <= r + 2; near++) {
            uniform float *uniform line = image + near * n;
            total += line[c - 2] + line[c - 1] + line[c] + line[c + 1] + line[c + 2];
        }
        blurred[r * n + c] = 0.04f * total;
    }
}

TWIN(spmv) {
    ARRAY(int, offsets, 0); ARRAY(int, columns, 1); ARRAY(float, values, 2); ARRAY(float, x, 3); ARRAY(float, y, 4);
    for (uniform int r = from; r < to; r++) {
        float total = 0;
        foreach (entry = offsets[r] ... offsets[r + 1]) total += values[entry] * x[columns[entry]];
        y[r] = reduce_add(total);
    }
}

TWIN(monte_carlo) {
    ARRAY(double, partial, 0);
    int hits = 0;
    foreach (thrower = from ... to) {
        uint64 state = (uint64)thrower * 64 * 0x9e3779b97f4a7c15ull;
        for (uniform int dart = 0; dart < 64; dart++) {
            state += 0x9e3779b97f4a7c15ull;
            uint64 z = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9ull;
            z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
            z ^= z >> 31;
            uint64 x = z >> 33, y = z & 0x7fffffff;
            hits += x * x + y * y < (1ull << 62) ? 1 : 0;
        }
    }
    partial[part] = reduce_add(hits);
}

TWIN(molecules) {
    ARRAY(double, positions, 0); ARRAY(int, bonds, 1); ARRAY(double, params, 2); ARRAY(int, offsets, 3); ARRAY(double, energies, 4);
    for (uniform int molecule = from; molecule < to; molecule++) {
        double total = 0;
        foreach (bond = offsets[molecule] ... offsets[molecule + 1]) {
            int a = 3 * bonds[2 * bond], b = 3 * bonds[2 * bond + 1];
            double x = positions[a] - positions[b], y = positions[a + 1] - positions[b + 1], z = positions[a + 2] - positions[b + 2];
            double stretch = sqrt(x * x + y * y + z * z) - params[2 * bond + 1];
            total += 71.96625d * params[2 * bond] * stretch * stretch * (1 - 2 * stretch + 7.0d / 3.0d * stretch * stretch);
        }
        energies[molecule] = reduce_add(total);
    }
}

#include "everyday.ispc"
