// Distributions made from random distributions.

#include "Table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

using namespace tilejit;
using namespace tilejit::test;

constexpr int kRounds = 300;

/// The table's elements, each changed by `change`.
template <typename Change>
static auto mapElements(Table table, Change change) {
  for (std::vector<Indices> &held : table.elements)
    std::ranges::transform(held, held.begin(), change);
  return table.elements;
}

/// The registers that ck_tile's rules keep of `[begin, end)` along `axis`, or
/// none if they refuse it or name registers that do not exist.
static std::optional<Indices> findKeptRegisters(const Encoding &encoding,
                                                const Table &table, int axis,
                                                int64_t begin, int64_t end) {
  Indices places;
  Indices radices;
  for (int minor = 0; minor < std::ssize(encoding.axes[axis]); ++minor) {
    auto own = std::ranges::find(encoding.elements, DigitName{axis + 1, minor});
    if (own != encoding.elements.end()) {
      places.push_back(own - encoding.elements.begin());
      radices.push_back(encoding.axes[axis][minor]);
    }
  }
  int64_t threads = table.shape[axis] / multiply(radices);
  int64_t count = (end - begin) / threads;
  if (count * threads != end - begin || multiply(radices) % count != 0)
    return std::nullopt;
  Indices origin = countUp(radices)[begin / threads];
  Indices lengths = table.elementLengths;
  for (size_t index = radices.size(); index-- > 0;) {
    int64_t length = lengths[places[index]] = std::gcd(radices[index], count);
    count /= length;
    if (origin[index] + length > radices[index])
      return std::nullopt;
  }
  Indices kept;
  for (Indices y : countUp(lengths)) {
    for (size_t index = 0; index < places.size(); ++index)
      y[places[index]] += origin[index];
    kept.push_back(getPlace(y, table.elementLengths));
  }
  return kept;
}

TEST(Algebra, EverySliceOfAnAxis) {
  Random random(1);
  int windows = 0;
  int strided = 0;
  for (int round = 0; round < kRounds; ++round) {
    int rank = 1 + round % 2;
    Distribution layout = random.makeDistribution(rank, 48);
    Table table(layout);
    int axis = static_cast<int>(random.below(rank));
    Indices begin(rank, 0);
    Indices end(rank, -1);
    int64_t &first = begin[axis];
    int64_t &last = end[axis];
    for (; first < table.shape[axis]; ++first) {
      for (last = first + 1; last <= table.shape[axis]; ++last) {
        SCOPED_TRACE(fmt::format("{} {} {}", layout.str(), begin, end));
        std::optional<Indices> kept =
            findKeptRegisters(layout.getEncoding(), table, axis, first, last);
        Result<Slice> slice = layout.sliceRegisters(begin, end);
        Result<Slice> window = layout.sliceWindow(begin, end);
        ASSERT_EQ(bool(slice), kept.has_value());
        if (!slice) {
          ASSERT_FALSE(window);
          continue;
        }
        ASSERT_EQ(slice->getSourceRegisters(layout), *kept);
        ASSERT_EQ(slice->distribution.getShape()[axis], last - first);

        std::set<int64_t> reached;
        for (const std::vector<Indices> &held : table.elements)
          for (int64_t reg : *kept)
            reached.insert(held[reg][axis]);
        bool isWindow =
            *reached.begin() == first && *reached.rbegin() == last - 1;
        ASSERT_EQ(bool(window), isWindow);
        ++(isWindow ? windows : strided);
        if (!window)
          continue;
        auto shifted = mapElements(Table(window->distribution), [&](Indices x) {
          x[axis] += first;
          return x;
        });
        Indices registers = window->getSourceRegisters(layout);
        for (int64_t thread = 0; thread < table.countThreads(); ++thread)
          for (size_t reg = 0; reg < registers.size(); ++reg)
            ASSERT_EQ(shifted[thread][reg],
                      table.elements[thread][registers[reg]]);
      }
    }
  }
  EXPECT_GT(windows, 500);
  EXPECT_GT(strided, 500);
}

TEST(Algebra, SlicingTwoAxesIsSlicingEachInTurn) {
  Random random(2);
  int accepted = 0;
  for (int round = 0; round < 10 * kRounds; ++round) {
    Distribution layout = random.makeDistribution(2, 48);
    Indices begin;
    Indices end;
    for (int64_t length : layout.getShape()) {
      begin.push_back(random.below(length));
      end.push_back(begin.back() + 1 + random.below(length - begin.back()));
    }
    SCOPED_TRACE(fmt::format("{} {} {}", layout.str(), begin, end));
    Result<Slice> both = layout.sliceWindow(begin, end);
    Result<Slice> rows = layout.sliceWindow({begin[0], 0}, {end[0], -1});
    Result<Slice> columns =
        rows ? rows->distribution.sliceWindow({0, begin[1]}, {-1, end[1]})
             : rows;
    ASSERT_EQ(bool(both), bool(columns));
    if (!both)
      continue;
    ++accepted;
    Indices outer = rows->getSourceRegisters(layout);
    Indices registers = columns->getSourceRegisters(rows->distribution);
    for (int64_t &reg : registers)
      reg = outer[reg];
    ASSERT_EQ(both->getSourceRegisters(layout), registers);
    ASSERT_EQ(both->distribution.str(), columns->distribution.str());
  }
  EXPECT_GT(accepted, 100);
}

TEST(Algebra, EmbedReplacesEachElementByATile) {
  Random random(3);
  for (int round = 0; round < kRounds; ++round) {
    int rank = 1 + round % 3;
    Distribution outside = random.makeDistribution(rank, 16);
    Distribution inside = random.makeDistribution(rank, 16);
    SCOPED_TRACE(outside.str() + " around " + inside.str());
    Table outer(outside);
    Table inner(inside);
    std::vector<std::vector<Indices>> expected;
    for (const std::vector<Indices> &blocks : outer.elements) {
      for (const std::vector<Indices> &places : inner.elements) {
        expected.emplace_back();
        for (const Indices &block : blocks) {
          for (Indices x : places) {
            for (int axis = 0; axis < rank; ++axis)
              x[axis] += block[axis] * inner.shape[axis];
            expected.back().push_back(x);
          }
        }
      }
    }
    ASSERT_EQ(Table(unwrap(outside.embed(inside))).elements, expected);
  }
}

TEST(Algebra, ReduceLeavesEachThreadItsProjections) {
  Random random(4);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    Indices axes;
    for (int axis = layout.getRank(); axis-- > 0;)
      if (random.below(2) == 0)
        axes.push_back(axis);
    SCOPED_TRACE(fmt::format("{} {}", layout.str(), axes));
    Table table(layout);
    auto expected = mapElements(table, [&](Indices x) {
      for (int64_t axis : axes)
        x.erase(x.begin() + axis);
      return x;
    });
    for (std::vector<Indices> &held : expected) {
      std::set<Indices> seen;
      std::erase_if(held,
                    [&](const Indices &x) { return !seen.insert(x).second; });
    }
    random.shuffle(axes);
    Table reduced(unwrap(layout.reduce(axes)));
    ASSERT_EQ(reduced.elements, expected);
    ASSERT_EQ(reduced.partitionLengths, table.partitionLengths);
  }
}

TEST(Algebra, TransposeReordersCoordinates) {
  Random random(5);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    Indices order(layout.getRank());
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    auto expected = mapElements(Table(layout), [&](const Indices &x) {
      Indices turned;
      for (int64_t axis : order)
        turned.push_back(x[axis]);
      return turned;
    });
    ASSERT_EQ(Table(unwrap(layout.transpose(order))).elements, expected)
        << layout.str();
  }
}

static auto flatten(const Table &table) {
  return mapElements(table, [&](const Indices &x) {
    return Indices{getPlace(x, table.shape)};
  });
}

TEST(Algebra, ReshapeMovesNothing) {
  Random random(6);
  int regrouped = 0;
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    SCOPED_TRACE(layout.str());
    Table table(layout);
    int64_t count = multiply(table.shape);
    Distribution flat = unwrap(layout.reshape({count}));
    ASSERT_EQ(Table(flat).elements, flatten(table));
    ASSERT_EQ(Table(unwrap(flat.reshape(table.shape))).elements,
              table.elements);
    for (int64_t rows = 2; rows < count; ++rows) {
      Indices shape{rows, 1, count / rows};
      Result<Distribution> grid = layout.reshape(shape);
      if (!grid)
        continue;
      ++regrouped;
      Table found(*grid);
      ASSERT_EQ(found.shape, shape);
      ASSERT_EQ(found.partitionLengths, table.partitionLengths);
      ASSERT_EQ(flatten(found), flatten(table));
    }
  }
  EXPECT_GT(regrouped, 300);
}

TEST(Algebra, ReplicateRepeatsTheThreads) {
  Random random(7);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    SCOPED_TRACE(layout.str());
    int64_t copies = 1 + random.below(3);
    Table table(layout);
    Table repeated(unwrap(layout.replicate(copies)));
    ASSERT_EQ(repeated.countThreads(), copies * table.countThreads());
    ASSERT_EQ(repeated.partitionLengths.back(), table.partitionLengths.back());
    for (int64_t thread = 0; thread < repeated.countThreads(); ++thread)
      ASSERT_EQ(repeated.elements[thread],
                table.elements[thread % table.countThreads()]);
  }
}
