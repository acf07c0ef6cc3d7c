// The classic method, as a baseline: strtod, sums in doubles, Gaussian elimination. Reads standard input.
#include <cstdio>
#include <cstdlib>
#include <vector>
int main() {
    std::vector<double> row, sums;
    char *line = nullptr;
    size_t capacity = 0, n = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        row.clear();
        for (char *at = line, *end;; at = end + (*end == ',')) {
            double value = strtod(at, &end);
            if (end == at) break;
            row.push_back(value);
        }
        row.insert(row.end() - 1, 1.0);
        if (!n) n = row.size() - 1, sums.resize(n * (n + 1));
        for (size_t i = 0; i < n; i++)
            for (size_t j = i; j <= n; j++) sums[i * (n + 1) + j] += row[i] * row[j];
    }
    auto a = [&](size_t i, size_t j) -> double & { return sums[i * (n + 1) + j]; };
    for (size_t k = 0; k < n; k++)
        for (size_t i = k + 1; i < n; i++)
            for (size_t j = i; j <= n; j++) a(i, j) -= a(k, i) / a(k, k) * a(k, j);
    for (size_t i = n; i--; a(i, n) /= a(i, i))
        for (size_t j = i + 1; j < n; j++) a(i, n) -= a(i, j) * a(j, n);
    for (size_t i = 0; i < n; i++) printf("%.17g%c", a(i, n), i + 1 < n ? ' ' : '\n');
}
