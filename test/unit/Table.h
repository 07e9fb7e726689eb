// The meaning of an encoding as a table, counted out digit by digit. It shares
// no code with the layout library, which works with strides.

#ifndef TILEJIT_TEST_UNIT_TABLE_H
#define TILEJIT_TEST_UNIT_TABLE_H

#include "Refusal.h"
#include "tilejit/Distribution.h"

#include <random>

namespace tilejit::test {

/// Every list of digits below `radices`, the last varying fastest.
std::vector<Indices> countUp(const Indices &radices);
/// The place of `digits` in that order.
int64_t getPlace(const Indices &digits, const Indices &radices);
int64_t multiply(const Indices &factors);

struct Table {
  explicit Table(const Encoding &encoding);
  explicit Table(const Distribution &distribution)
      : Table(distribution.getEncoding()) {}

  int64_t countThreads() const { return std::ssize(elements); }
  int64_t countRegisters() const { return std::ssize(elements.front()); }

  Indices shape;
  Indices partitionLengths;
  Indices elementLengths;
  /// The coordinates of what each thread holds in each register.
  std::vector<std::vector<Indices>> elements;
  /// The replica index of each thread.
  Indices replicas;
};

/// The same numbers with any standard library.
class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  int64_t below(int64_t end) { return static_cast<int64_t>(engine() % end); }
  int64_t pick(const Indices &choices) {
    return choices[below(std::ssize(choices))];
  }
  template <typename T>
  void shuffle(std::vector<T> &items) {
    for (int64_t count = std::ssize(items); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

  /// One or two partitions, with replicas and digits of radix 1 at times.
  Distribution makeDistribution(int64_t rank, int64_t mostSlots = 200,
                                const Indices &radices = {1, 2, 2, 3, 4, 5, 6});
  Distribution makeAny() { return makeDistribution(1 + below(3)); }
  /// Two partitions of `threads` in all, over a tile of `shape`.
  Distribution makeCovering(const Indices &shape, int64_t threads);

private:
  std::mt19937 engine;
};

inline Distribution parse(std::string_view text) {
  return unwrap(Distribution::parse(text));
}

} // namespace tilejit::test

#endif // TILEJIT_TEST_UNIT_TABLE_H
