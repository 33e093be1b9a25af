/* letterbox IMAGE.png TENSOR.npy [truncate]. It reads only PNGs that are not compressed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 96 };
static unsigned char file[1 << 26], zipped[1 << 26], rows[1 << 26];
static float tensor[3][SIDE][SIDE];
static int w, h;

static int word(const unsigned char *p) { return p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
static unsigned char *at(int x, int y) { return rows + y * (3 * w + 1) + 1 + 3 * x; }
static int within(int n, int length) { return n < 0 ? 0 : n >= length ? length - 1 : n; }

static void read_png(const char *name) {
    size_t length = fread(file, 1, sizeof file, fopen(name, "rb")), n = 0;
    w = word(file + 16), h = word(file + 20);
    for (unsigned char *p = file + 8; p < file + length; p += word(p) + 12)
        if (!memcmp(p + 4, "IDAT", 4)) memcpy(zipped + n, p + 8, word(p)), n += word(p);
    for (unsigned char *p = zipped + 2, *out = rows, last = 0; !last; p += n + 5, out += n)
        last = *p & 1, n = p[1] | p[2] << 8, memcpy(out, p + 5, n);
    for (int y = 0; y < h; y++)
        for (int i = 0; i < 3 * w; i++) {
            int a = i > 2 ? at(0, y)[i - 3] : 0, b = y ? at(0, y - 1)[i] : 0, c = y && i > 2 ? at(0, y - 1)[i - 3] : 0;
            int pa = abs(b - c), pb = abs(a - c), pc = abs(a + b - 2 * c);
            int guesses[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
            at(0, y)[i] += guesses[at(0, y)[-1]];
        }
}

int main(int argc, char **argv) {
    read_png(argv[1]);
    double scale = fmin((double)SIDE / w, (double)SIDE / h);
    double (*whole)(double) = argc > 3 ? trunc : rint;
    int nw = fmax(whole(w * scale), 1), nh = fmax(whole(h * scale), 1);
    for (int c = 0; c < 3; c++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                int u = x - (SIDE - nw) / 2, v = y - (SIDE - nh) / 2;
                double sx = (u + .5) * w / nw - .5, sy = (v + .5) * h / nh - .5, sum = 0;
                for (int j = floor(sy); j <= floor(sy) + 1; j++)
                    for (int i = floor(sx); i <= floor(sx) + 1; i++)
                        sum += (1 - fabs(sx - i)) * (1 - fabs(sy - j)) * at(within(i, w), within(j, h))[c];
                tensor[c][y][x] = (u < 0 || v < 0 || u >= nw || v >= nh ? 114 : rint(sum)) / 255;
            }
    FILE *out = fopen(argv[2], "wb");
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, out);
    fprintf(out, "%-117s\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 96, 96)}");
    fwrite(tensor, sizeof tensor, 1, out);
    return fclose(out);
}
