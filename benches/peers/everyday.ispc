// The twins of `kernels/everyday.rs`. Unlike the kernels, they know their small sizes as constants and reorder their sums.

TWIN(softmax) {
    ARRAY(float, x, 0); ARRAY(float, out, 1);
    for (uniform int start = 1024 * from; start < 1024 * to; start += 1024) {
        float peaks = -1e30f, totals = 0;
        foreach (i = start ... start + 1024) peaks = max(peaks, x[i]);
        uniform float peak = reduce_max(peaks);
        foreach (i = start ... start + 1024) {
            float weight = exp(x[i] - peak);
            out[i] = weight;
            totals += weight;
        }
        uniform float total = reduce_add(totals);
        foreach (i = start ... start + 1024) out[i] /= total;
    }
}

TWIN(layer_norm) {
    ARRAY(float, x, 0); ARRAY(float, gains, 1); ARRAY(float, out, 2);
    for (uniform int start = 768 * from; start < 768 * to; start += 768) {
        float sums = 0, squares = 0;
        foreach (i = 0 ... 768) sums += x[start + i];
        uniform float mean = reduce_add(sums) / 768;
        foreach (i = 0 ... 768) squares += (x[start + i] - mean) * (x[start + i] - mean);
        uniform float scale = 1.0f / sqrt(reduce_add(squares) / 768 + 1e-5f);
        foreach (i = 0 ... 768) out[start + i] = (x[start + i] - mean) * scale * gains[i];
    }
}

TWIN(matvec) {
    ARRAY(double, a, 0); ARRAY(double, x, 1); ARRAY(double, y, 2);
    for (uniform int r = from; r < to; r++) {
        double sums = 0;
        foreach (c = 0 ... n) sums += a[r * n + c] * x[c];
        y[r] = reduce_add(sums);
    }
}

TWIN(fir) {
    ARRAY(float, signal, 0); ARRAY(float, taps, 1); ARRAY(float, out, 2);
    foreach (i = from ... min(to, 64)) {
        float sum = 0;
        for (uniform int delay = 0; delay < 64; delay++) if (i >= delay) sum += taps[delay] * signal[i - delay];
        out[i] = sum;
    }
    foreach (i = max(from, 64) ... to) {
        float sum = 0;
        for (uniform int delay = 0; delay < 64; delay++) sum += taps[delay] * signal[i - delay];
        out[i] = sum;
    }
}

#define SOBEL(left, right) { \
    float across = above[right] + 2 * level[right] + below[right] - above[left] - 2 * level[left] - below[left]; \
    float down = below[left] + 2 * below[x] + below[right] - above[left] - 2 * above[x] - above[right]; \
    out[y * n + x] = sqrt(across * across + down * down); \
}
TWIN(sobel) {
    ARRAY(float, image, 0); ARRAY(float, out, 1);
    for (uniform int y = from; y < to; y++) {
        uniform float *uniform above = image + max(y - 1, 0) * n, *uniform level = image + y * n;
        uniform float *uniform below = image + min(y + 1, n - 1) * n;
        foreach (x = 0 ... 1) SOBEL(x, x + 1)
        foreach (x = 1 ... n - 1) SOBEL(x - 1, x + 1)
        foreach (x = n - 1 ... n) SOBEL(x - 1, x)
    }
}

TWIN(heat) {
    ARRAY(float, old, 0); ARRAY(float, next, 1);
    for (uniform int z = max(from, 1); z < min(to, n - 1); z++) for (uniform int y = 1; y < n - 1; y++) foreach (x = 1 ... n - 1) {
        int at = (z * n + y) * n + x;
        next[at] = 0.4f * old[at] + 0.1f * (old[at - 1] + old[at + 1] + old[at - n] + old[at + n] + old[at - n * n] + old[at + n * n]);
    }
}

#define LIFE(left, right) { \
    uint8 around = above[left] + above[x] + above[right] + level[left] + level[x] + level[right] + below[left] + below[x] + below[right]; \
    next[y * n + x] = select((around == 3) | ((around == 4) & (level[x] == 1)), (int8)1, (int8)0); \
}
TWIN(life) {
    ARRAY(uint8, cells, 0); ARRAY(uint8, next, 1);
    for (uniform int y = from; y < to; y++) {
        uniform uint8 *uniform above = cells + (y + n - 1) % n * n, *uniform level = cells + y * n;
        uniform uint8 *uniform below = cells + (y + 1) % n * n;
        foreach (x = 0 ... 1) LIFE(n - 1, x + 1)
        foreach (x = 1 ... n - 1) LIFE(x - 1, x + 1)
        foreach (x = n - 1 ... n) LIFE(x - 1, 0)
    }
}

TWIN(transpose) {
    ARRAY(float, a, 0); ARRAY(float, out, 1);
    for (uniform int block = 0; block < n; block += 32) {
        for (uniform int c = from; c < to; c++) foreach (r = block ... min(block + 32, n)) out[c * n + r] = a[r * n + c];
    }
}

TWIN(grey) {
    ARRAY(uint8, pixels, 0); ARRAY(uint8, out, 1);
    foreach (i = from ... to) out[i] = (77 * (int)pixels[3 * i] + 150 * (int)pixels[3 * i + 1] + 29 * (int)pixels[3 * i + 2]) >> 8;
}

TWIN(interleave) {
    ARRAY(float, planes, 0); ARRAY(float, out, 1);
    for (uniform int first = from; first < to; first += programCount) {
        int i = first + programIndex;
        soa_to_aos3(planes[i], planes[n + i], planes[2 * n + i], out + 3 * first);
    }
}

TWIN(brighten) {
    ARRAY(uint8, a, 0); ARRAY(uint8, b, 1); ARRAY(uint8, out, 2);
    foreach (i = from ... to) out[i] = saturating_add(a[i], (uint8)(b[i] >> 1));
}

TWIN(quantised) {
    ARRAY(int8, weights, 0); ARRAY(int8, x, 1); ARRAY(int, y, 2);
    for (uniform int r = from; r < to; r++) {
        int sums = 0;
        foreach (c = 0 ... n) sums += (int)weights[r * n + c] * (int)x[c];
        y[r] = reduce_add(sums);
    }
}

TWIN(nearest) {
    ARRAY(float, points, 0); ARRAY(float, centres, 1); ARRAY(int, labels, 2);
    foreach (i = from ... to) {
        float own[8], least = 1e30f;
        int label = 0;
        for (uniform int axis = 0; axis < 8; axis++) own[axis] = points[8 * i + axis];
        for (uniform int centre = 0; centre < 64; centre++) {
            float square = 0;
            for (uniform int axis = 0; axis < 8; axis++) {
                float gap = own[axis] - centres[8 * centre + axis];
                square += gap * gap;
            }
            label = select(square < least, centre, label);
            least = min(square, least);
        }
        labels[i] = label;
    }
}

TWIN(distances) {
    ARRAY(float, points, 0); ARRAY(float, out, 1);
    for (uniform int i = from; i < to; i++) for (uniform int j = 0; j < n; j++) {
        float squares = 0;
        foreach (axis = 0 ... 64) {
            float gap = points[64 * i + axis] - points[64 * j + axis];
            squares += gap * gap;
        }
        out[i * n + j] = sqrt(reduce_add(squares));
    }
}

TWIN(neighbours) {
    ARRAY(float, positions, 0); ARRAY(int, lists, 1); ARRAY(float, energies, 2);
    for (uniform int atom = from; atom < to; atom++) {
        float energy = 0;
        foreach (slot = 0 ... 48) {
            int other = 3 * lists[48 * atom + slot];
            float x = positions[other] - positions[3 * atom], y = positions[other + 1] - positions[3 * atom + 1];
            float z = positions[other + 2] - positions[3 * atom + 2];
            float square = x * x + y * y + z * z + 0.5f;
            float sixth = 1.0f / (square * square * square);
            energy += sixth * (sixth - 1.0f);
        }
        energies[atom] = reduce_add(energy);
    }
}

TWIN(search) {
    ARRAY(float, sorted, 0); ARRAY(float, wanted, 1); ARRAY(int, places, 2);
    foreach (i = from ... to) {
        int low = 0, high = 100000;
        float own = wanted[i];
        while (low < high) {
            int middle = (low + high) >> 1;
            bool is_beyond = sorted[middle] < own;
            low = select(is_beyond, middle + 1, low);
            high = select(is_beyond, high, middle);
        }
        places[i] = low;
    }
}

TWIN(collatz) {
    ARRAY(int, steps, 0);
    foreach (i = from ... to) {
        uint64 value = i + 1;
        int count = 0;
        for (; value != 1; count++) value = select((value & 1) == 0, value >> 1, 3 * value + 1);
        steps[i] = count;
    }
}

TWIN(histogram) {
    ARRAY(float, x, 0); ARRAY(uint32, counts, 1);
    uniform uint32 own[256];
    foreach (bin = 0 ... 256) own[bin] = 0;
    for (uniform int i = from; i < to; i++) own[min((uniform int)(x[i] * 256.0f), 255)]++;
    for (uniform int bin = 0; bin < 256; bin++) atomic_add_global(counts + bin, own[bin]);
}

TWIN(group_sums) {
    ARRAY(float, points, 0); ARRAY(int, labels, 1); ARRAY(int, sums, 2);
    uniform float own[256];
    foreach (at = 0 ... 256) own[at] = 0;
    for (uniform int i = from; i < to; i++) {
        for (uniform int axis = 0; axis < 4; axis++) own[4 * labels[i] + axis] += points[4 * i + axis];
    }
    for (uniform int at = 0; at < 256; at++) {
        uniform int old;
        do old = sums[at];
        while (atomic_compare_exchange_global(sums + at, old, (uniform int)intbits(floatbits(old) + own[at])) != old);
    }
}

TWIN(logistic) {
    ARRAY(float, rates, 0); ARRAY(float, out, 1);
    foreach (i = from ... to) {
        float x = 0.5f, rate = rates[i];
        for (uniform int round = 0; round < 200; round++) x = rate * x * (1.0f - x);
        out[i] = x;
    }
}

TWIN(horner) {
    ARRAY(double, coefficients, 0); ARRAY(double, x, 1); ARRAY(double, out, 2);
    foreach (i = from ... to) {
        double value = 0, own = x[i];
        for (uniform int power = 99; power >= 0; power--) value = value * own + coefficients[power];
        out[i] = value;
    }
}
