"""The twins of `kernels/everyday.rs`, as a Numba programmer would write them. Each takes the size, and then the arrays."""

import numpy as np
from numba import float32, get_num_threads, int32, prange, uint8, uint16, uint32, uint64
from numba_twins import Array, twin


@twin
def softmax(n: int, x: Array, out: Array) -> None:
    for r in prange(n):
        peak, total = float32(-1e30), float32(0)
        for c in range(x.shape[1]):
            peak = max(peak, x[r, c])
        for c in range(x.shape[1]):
            out[r, c] = np.exp(x[r, c] - peak)
            total += out[r, c]
        for c in range(x.shape[1]):
            out[r, c] /= total


@twin
def layer_norm(n: int, x: Array, gains: Array, out: Array) -> None:
    columns = len(gains)
    for r in prange(n):
        total = squares = float32(0)
        for c in range(columns):
            total += x[r, c]
        mean = total / float32(columns)
        for c in range(columns):
            squares += (x[r, c] - mean) * (x[r, c] - mean)
        scale = float32(1) / np.sqrt(squares / float32(columns) + float32(1e-5))
        for c in range(columns):
            out[r, c] = (x[r, c] - mean) * scale * gains[c]


@twin
def matvec(n: int, a: Array, x: Array, y: Array) -> None:
    for r in prange(n):
        total = 0.0
        for c in range(n):
            total += a[r, c] * x[c]
        y[r] = total


@twin
def fir(n: int, signal: Array, taps: Array, out: Array) -> None:
    for i in prange(n):
        total = float32(0)
        for delay in range(min(len(taps), i + 1)):
            total += taps[delay] * signal[uint64(i - delay)]
        out[i] = total


@twin
def sobel(n: int, image: Array, out: Array) -> None:
    two = float32(2)
    for y in prange(n):
        above, level, below = image[max(int(np.int64(y)) - 1, 0)], image[y], image[min(int(np.int64(y)) + 1, n - 1)]
        for x in range(n - 2):
            across = above[x + 2] + two * level[x + 2] + below[x + 2] - above[x] - two * level[x] - below[x]
            down = below[x] + two * below[x + 1] + below[x + 2] - above[x] - two * above[x + 1] - above[x + 2]
            out[y, x + 1] = np.sqrt(across * across + down * down)
        for x, left, right in ((0, 0, 1), (n - 1, n - 2, n - 1)):
            across = above[right] + two * level[right] + below[right] - above[left] - two * level[left] - below[left]
            down = below[left] + two * below[x] + below[right] - above[left] - two * above[x] - above[right]
            out[y, x] = np.sqrt(across * across + down * down)


@twin
def heat(n: int, old: Array, new: Array) -> None:
    for z in prange(n - 2):
        for y in range(n - 2):
            for x in range(n - 2):
                around = old[z + 1, y + 1, x] + old[z + 1, y + 1, x + 2] + old[z + 1, y, x + 1]
                around += old[z + 1, y + 2, x + 1] + old[z, y + 1, x + 1] + old[z + 2, y + 1, x + 1]
                new[z + 1, y + 1, x + 1] = float32(0.4) * old[z + 1, y + 1, x + 1] + float32(0.1) * around


@twin
def life(n: int, cells: Array, after: Array) -> None:
    for y in prange(n):
        above, level, below = cells[(np.int64(y) + n - 1) % n], cells[y], cells[(np.int64(y) + 1) % n]
        for x in range(n - 2):
            around = uint8(above[x] + above[x + 1] + above[x + 2] + level[x] + level[x + 1] + level[x + 2])
            around = uint8(around + below[x] + below[x + 1] + below[x + 2])
            after[y, x + 1] = (around == 3) | ((around == 4) & (level[x + 1] == 1))
        for x in (0, n - 1):
            count = 0
            for near in ((x + n - 1) % n, x, (x + 1) % n):
                count += above[near] + level[near] + below[near]
            after[y, x] = count == 3 or (count == 4 and level[x] == 1)


@twin
def transpose(n: int, a: Array, out: Array) -> None:
    for strip in prange(n // 32):
        for block in range(0, n, 32):
            for c in range(32 * strip, 32 * strip + 32):
                for r in range(block, block + 32):
                    out[uint64(c), uint64(r)] = a[uint64(r), uint64(c)]


@twin
def grey(n: int, pixels: Array, out: Array) -> None:
    flat = pixels.ravel()
    for i in prange(n):
        out[i] = uint16(77 * flat[uint64(3 * i)] + 150 * flat[uint64(3 * i + 1)] + 29 * flat[uint64(3 * i + 2)]) >> 8


@twin
def interleave(n: int, planes: Array, out: Array) -> None:
    for i in prange(n):
        for channel in range(3):
            out[i, channel] = planes[channel, i]


@twin
def brighten(n: int, a: Array, b: Array, out: Array) -> None:
    for i in prange(n):
        out[i] = min(uint16(a[i] + (b[i] >> 1)), uint16(255))


@twin
def quantised(n: int, weights: Array, x: Array, y: Array) -> None:
    for r in prange(n):
        total = int32(0)
        for c in range(n):
            total = int32(total + int32(weights[r, c]) * int32(x[c]))
        y[r] = total


@twin
def nearest(n: int, points: Array, centres: Array, labels: Array) -> None:
    for i in prange(n):
        least, label = float32(1e30), 0
        for centre in range(len(centres)):
            square = float32(0)
            for axis in range(8):
                square += (points[i, axis] - centres[centre, axis]) ** 2
            if square < least:
                least, label = square, centre
        labels[i] = label


@twin
def distances(n: int, points: Array, out: Array) -> None:
    for i in prange(n):
        for j in range(n):
            square = float32(0)
            for axis in range(points.shape[1]):
                square += (points[i, axis] - points[j, axis]) ** 2
            out[i, j] = np.sqrt(square)


@twin
def neighbours(n: int, positions: Array, lists: Array, energies: Array) -> None:
    for atom in prange(n):
        x, y, z = positions[atom, 0], positions[atom, 1], positions[atom, 2]
        energy = float32(0)
        for slot in range(lists.shape[1]):
            other = lists[atom, slot]
            square = (positions[other, 0] - x) ** 2 + (positions[other, 1] - y) ** 2 + (positions[other, 2] - z) ** 2
            sixth = float32(1) / (square + float32(0.5)) ** 3
            energy += sixth * (sixth - float32(1))
        energies[atom] = energy


@twin
def search(n: int, ordered: Array, wanted: Array, places: Array) -> None:
    for i in prange(n):
        low, high = 0, len(ordered)
        while low < high:
            middle = (low + high) >> 1
            if ordered[middle] < wanted[i]:
                low = middle + 1
            else:
                high = middle
        places[i] = low


@twin
def collatz(n: int, steps: Array) -> None:
    for i in prange(n):
        value, count = np.int64(i) + 1, 0
        while value != 1:
            value = value >> 1 if value & 1 == 0 else 3 * value + 1
            count += 1
        steps[i] = count


@twin
def histogram(n: int, x: Array, counts: Array) -> None:
    parts = get_num_threads()
    own = np.zeros((parts, 256), np.uint32)
    for part in prange(parts):
        for value in x[n * part // parts : n * (part + 1) // parts]:
            own[part, min(uint32(value * float32(256)), uint32(255))] += 1
    for part in range(parts):
        for bin_number in range(256):
            counts[bin_number] += own[part, bin_number]


@twin
def group_sums(n: int, points: Array, labels: Array, sums: Array) -> None:
    parts = get_num_threads()
    own = np.zeros((parts, len(sums), 4), np.float32)
    for part in prange(parts):
        for i in range(n * part // parts, n * (part + 1) // parts):
            for axis in range(4):
                own[part, labels[uint64(i)], axis] += points[uint64(i), axis]
    for part in range(parts):
        for label in range(len(sums)):
            for axis in range(4):
                sums[label, axis] += own[part, label, axis]


@twin
def logistic(n: int, rates: Array, out: Array) -> None:
    for i in prange(n):
        x = float32(0.5)
        for _ in range(200):
            x = rates[i] * x * (float32(1) - x)
        out[i] = x


@twin
def horner(n: int, coefficients: Array, x: Array, out: Array) -> None:
    for i in prange(n):
        value = 0.0
        for power in range(len(coefficients) - 1, -1, -1):
            value = value * x[i] + coefficients[power]
        out[i] = value
