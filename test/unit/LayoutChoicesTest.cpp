// Default distributions, and the plans for moving and combining elements.

#include "Layout/Blocked.h"
#include "Layout/Movement.h"
#include "Layout/Reduction.h"
#include "Table.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

using namespace tilejit;
using namespace tilejit::test;

constexpr int kRounds = 300;

/// The longest aligned runs along `axis` that groups of threads hold whole.
static int64_t findRun(const Table &table, int axis, int64_t groupSize) {
  std::map<int64_t, std::set<Indices>> groups;
  for (int64_t thread = 0; thread < table.countThreads(); ++thread)
    groups[thread / groupSize].insert(table.elements[thread].begin(),
                                      table.elements[thread].end());
  auto holdsRuns = [&](int64_t run) {
    for (const auto &[group, held] : groups) {
      for (Indices x : held) {
        x[axis] = x[axis] / run * run + (x[axis] + 1) % run;
        if (!held.contains(x))
          return false;
      }
    }
    return true;
  };
  int64_t run = table.shape[axis];
  while (!holdsRuns(run))
    --run;
  return run;
}

TEST(Blocked, ThreadRunIsTheLongest) {
  Random random(1);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    int axis = static_cast<int>(random.below(layout.getRank()));
    ASSERT_EQ(getThreadRun(layout, axis), findRun(Table(layout), axis, 1))
        << layout.str() << " along " << axis;
  }
}

TEST(Blocked, SubgroupRunIsTheLongestForPowersOfTwo) {
  Random random(2);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeDistribution(2, 256, {1, 2, 4, 8});
    int64_t size = random.pick({2, 4, 8, 16});
    ASSERT_EQ(getSubgroupRun(layout, 1, size), findRun(Table(layout), 1, size))
        << layout.str() << " in subgroups of " << size;
  }
}

TEST(Blocked, SubgroupRunIsNeverTooLong) {
  Random random(3);
  for (int round = 0; round < 3 * kRounds; ++round) {
    Distribution layout = random.makeDistribution(2);
    int64_t size = random.pick({4, 8, 16});
    ASSERT_LE(getSubgroupRun(layout, 1, size), findRun(Table(layout), 1, size))
        << layout.str() << " in subgroups of " << size;
  }
}

TEST(Blocked, GroupsAreAlignedRunsInEveryThread) {
  Random random(4);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    SCOPED_TRACE(layout.str());
    Table table(layout);
    int axis = static_cast<int>(random.below(layout.getRank()));
    int64_t most = random.pick({1, 2, 4, 8, 12});
    int64_t width = std::gcd(most, findRun(table, axis, 1));
    std::set<int64_t> seen;
    for (const Indices &run : groupRuns(layout, axis, most)) {
      ASSERT_EQ(std::ssize(run), width);
      for (const std::vector<Indices> &held : table.elements) {
        Indices x = held[run.front()];
        ASSERT_EQ(x[axis] % width, 0);
        for (int64_t reg : run) {
          ASSERT_EQ(held[reg], x);
          ++x[axis];
          seen.insert(reg);
        }
      }
    }
    ASSERT_EQ(std::ssize(seen), table.countRegisters());
    ASSERT_EQ(std::ssize(groupRuns(layout, -1, most)), table.countRegisters());
  }
}

TEST(Blocked, FastAxis) {
  EXPECT_EQ(getFastAxis(parse("H=[[2,4],[8]] P=[[1.0 2.0]] Y=[1.1]")), 0);
  EXPECT_EQ(getFastAxis(parse("H=[[8],[2,4]] P=[[2.0 1.0]] Y=[2.1]")), 1);
  // The registers are not neighbours, so the lanes decide.
  EXPECT_EQ(getFastAxis(parse("H=[[8],[2,4]] P=[[2.1 1.0]] Y=[2.0]")), 0);
  EXPECT_EQ(getFastAxis(parse("R=[4] H=[[],[]] P=[[0.0]] Y=[]")), 1);
}

static Workgroup pickWorkgroup(Random &random) {
  return {random.pick({1, 2, 3, 4}), random.pick({4, 8, 16})};
}

TEST(Blocked, CoalescedUsesAllTheThreadsThatItCan) {
  Random random(5);
  for (int round = 0; round < kRounds; ++round) {
    Indices shape(1 + round % 2);
    for (int64_t &length : shape)
      length = random.pick({1, 3, 4, 6, 7, 16, 24});
    int axis = static_cast<int>(random.below(std::ssize(shape)));
    int64_t run = random.pick({1, 2, 4, 8});
    Workgroup workgroup = pickWorkgroup(random);
    Distribution layout = getCoalesced(shape, axis, run, workgroup);
    SCOPED_TRACE(layout.str());
    Table table(layout);
    ASSERT_EQ(table.shape, shape);
    ASSERT_EQ(table.partitionLengths,
              (Indices{workgroup.subgroups, workgroup.subgroupSize}));
    int64_t share =
        multiply(shape) / std::gcd(multiply(shape), workgroup.getThreadCount());
    ASSERT_EQ(table.countRegisters(), share);
    int64_t fitting = std::gcd(std::gcd(run, shape[axis]), share);
    ASSERT_EQ(findRun(table, axis, 1) % fitting, 0);
    if (shape[axis] / fitting % 2 == 0) {
      ASSERT_EQ(table.elements[1][0][axis], fitting);
    }
  }
}

TEST(Blocked, ScalarIsHeldByEveryThread) {
  EXPECT_EQ(getCoalesced({}, 0, 1, {3, 16}).getReplicaCount(), 48);
}

TEST(Blocked, SquareReadsTheFewestRowsAndColumns) {
  Random random(6);
  for (int round = 0; round < kRounds; ++round) {
    Indices shape{random.pick({1, 3, 8, 12, 16}), random.pick({1, 6, 7, 32})};
    Workgroup workgroup = pickWorkgroup(random);
    Distribution layout = getSquare(shape, workgroup);
    SCOPED_TRACE(layout.str());
    Table table(layout);
    ASSERT_EQ(table.shape, shape);
    ASSERT_EQ(table.partitionLengths,
              (Indices{workgroup.subgroups, workgroup.subgroupSize}));
    std::set<int64_t> rows;
    std::set<int64_t> columns;
    for (const Indices &x : table.elements.front()) {
      rows.insert(x[0]);
      columns.insert(x[1]);
    }
    // The fewest registers, and then the shortest edges.
    std::pair<int64_t, int64_t> least{INT64_MAX, 0};
    for (const Indices &less : countUp(shape)) {
      int64_t height = less[0] + 1;
      int64_t width = less[1] + 1;
      if (shape[0] % height == 0 && shape[1] % width == 0 &&
          workgroup.getThreadCount() % (multiply(shape) / height / width) == 0)
        least = std::min(least, {height * width, height + width});
    }
    ASSERT_EQ(table.countRegisters(), least.first);
    ASSERT_EQ(std::ssize(rows) + std::ssize(columns), least.second);
  }
}

/// Looks up where each thread finds each element within its own replica.
static Movement findMovement(const Table &source, const Table &result,
                             const SourceMap &map, int64_t subgroupSize) {
  using Kind = Movement::Kind;
  std::map<Indices, std::pair<int64_t, int64_t>> holders;
  for (int64_t thread = 0; thread < source.countThreads(); ++thread)
    for (int64_t reg = 0; reg < source.countRegisters(); ++reg)
      holders[{source.replicas[thread],
               getPlace(source.elements[thread][reg], source.shape)}] = {thread,
                                                                         reg};
  Movement movement;
  for (int64_t reg = 0; reg < result.countRegisters(); ++reg) {
    std::set<int64_t> candidates;
    for (int64_t thread = 0; thread < result.countThreads(); ++thread) {
      const Indices &x = result.elements[thread][reg];
      auto [holder, held] =
          holders.at({source.replicas[thread],
                      std::inner_product(x.begin(), x.end(),
                                         map.strides.begin(), map.base)});
      candidates.insert(held);
      if (holder / subgroupSize != thread / subgroupSize ||
          candidates.size() > 4)
        return {Kind::Shared, {}};
      movement.kind =
          std::max(movement.kind, holder != thread        ? Kind::Shuffle
                                  : candidates.size() > 1 ? Kind::Select
                                                          : Kind::Rename);
    }
    movement.sources.emplace_back(candidates.begin(), candidates.end());
  }
  return movement;
}

TEST(Movement, AgreesWithLookingUpEachElement) {
  Random random(7);
  std::array<int, 4> counts{};
  for (int round = 0; round < 4 * kRounds; ++round) {
    int64_t rows = random.pick({2, 3, 4, 6});
    int64_t columns = random.pick({2, 4, 6, 8});
    // A conversion, a transpose, a broadcast, a reshape and a slice.
    auto [shape, map] = std::vector<std::pair<Indices, SourceMap>>{
        {{rows, columns}, {0, {columns, 1}}},
        {{columns, rows}, {0, {1, columns}}},
        {{rows, 2, columns}, {0, {columns, 0, 1}}},
        {{rows * columns}, {0, {1}}},
        {{rows - 1, columns / 2}, {columns + 1, {columns, 1}}}}[round % 5];
    int64_t size = random.pick({2, 4});
    int64_t threads = size * random.pick({1, 1, 2, 3});
    Distribution source = random.makeCovering({rows, columns}, threads);
    Distribution result = random.makeCovering(shape, threads);
    SCOPED_TRACE(source.str() + " to " + result.str());
    Movement expected = findMovement(Table(source), Table(result), map, size);
    Movement found = planMovement(source, result, map, size);
    for (Indices &candidates : found.sources)
      std::ranges::sort(candidates);
    ASSERT_EQ(found.kind, expected.kind);
    ASSERT_EQ(found.sources, expected.sources);
    ++counts[static_cast<size_t>(found.kind)];
  }
  EXPECT_GT(std::ranges::min(counts), 10);
}

// Runs the plan on lists of elements in place of sums.
TEST(Reduction, TakesInEachElementOnce) {
  Random random(8);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    int axis = static_cast<int>(random.below(layout.getRank()));
    int64_t size = random.pick({2, 4, 8, 16});
    SCOPED_TRACE(layout.str() + " along " + std::to_string(axis));
    Table table(layout);
    Reduction plan = planReduction(layout, axis, size);

    using Sum = std::multiset<Indices>;
    std::vector<Sum> sums;
    for (const std::vector<Indices> &held : table.elements)
      sums.emplace_back(held.begin(), held.end());
    for (int64_t mask : plan.laneMasks) {
      ASSERT_LT(mask, size);
      std::vector<Sum> before = sums;
      for (int64_t thread = 0; thread < table.countThreads(); ++thread)
        sums[thread].merge(Sum(before.at(thread ^ mask)));
    }

    std::map<Indices, Sum> parts;
    for (int64_t thread = 0; thread < table.countThreads(); ++thread) {
      Indices key = table.elements[thread].front();
      key[axis] = 0;
      for (const Digit &digit : plan.sharedDigits)
        key[axis] = key[axis] * digit.radix + digit.getValue(thread);
      ASSERT_LT(key[axis], plan.getSharedCount());
      // Threads that might write one part must agree on it.
      ASSERT_EQ(parts.try_emplace(key, sums[thread]).first->second,
                sums[thread]);
    }
    Sum all;
    for (auto &[key, part] : parts)
      all.merge(part);
    ASSERT_EQ(std::vector<Indices>(all.begin(), all.end()),
              countUp(table.shape));
  }
}

TEST(Reduction, OnlySubgroupsNeedSharedMemory) {
  Distribution layout =
      parse("H=[[2,2,4],[8,4]] P=[[1.1],[1.2 2.0]] Y=[1.0 2.1]");
  Reduction alongRows = planReduction(layout, 1, 32);
  EXPECT_EQ(alongRows.laneMasks, (Indices{1, 2, 4}));
  EXPECT_EQ(alongRows.getSharedCount(), 1);
  Reduction alongColumns = planReduction(layout, 0, 32);
  EXPECT_EQ(alongColumns.laneMasks, (Indices{8, 16}));
  EXPECT_EQ(alongColumns.getSharedCount(), 2);
}
