// Evaluating, comparing and printing random distributions.

#include "Table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

using namespace tilejit;
using namespace tilejit::test;

constexpr int kRounds = 300;

TEST(Distribution, EvaluatesAsItsTable) {
  Random random(1);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    SCOPED_TRACE(layout.str());
    Table table(layout);
    ASSERT_EQ(layout.getShape(), table.shape);
    ASSERT_EQ(layout.getPartitionLengths(), table.partitionLengths);
    ASSERT_EQ(layout.getElementLengths(), table.elementLengths);
    ASSERT_EQ(layout.getThreadCount(), table.countThreads());
    ASSERT_EQ(layout.getRegisterCount(), table.countRegisters());
    ASSERT_EQ(layout.getReplicaCount(), 1 + std::ranges::max(table.replicas));
    std::vector<Indices> ps = countUp(table.partitionLengths);
    std::vector<Indices> ys = countUp(table.elementLengths);
    for (int64_t thread = 0; thread < table.countThreads(); ++thread) {
      ASSERT_EQ(layout.getReplica(thread), table.replicas[thread]);
      ASSERT_EQ(unwrap(layout.getPartitionIndex(thread)), ps[thread]);
      for (int64_t reg = 0; reg < table.countRegisters(); ++reg) {
        const Indices &element = table.elements[thread][reg];
        ASSERT_EQ(layout.getRegister(ys[reg]), reg);
        ASSERT_EQ(layout.getCoordinates(thread, reg), element);
        ASSERT_EQ(layout.getCoordinates(ps[thread], ys[reg]), element);
      }
    }
  }
}

TEST(Distribution, SpansAreTheOwnDigitsInAxisOrder) {
  Random random(2);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    const Encoding &encoding = layout.getEncoding();
    std::vector<Indices> spans(encoding.axes.size());
    for (int axis = 0; axis < layout.getRank(); ++axis)
      for (int minor = 0; minor < std::ssize(encoding.axes[axis]); ++minor)
        if (std::ranges::count(encoding.elements, DigitName{axis + 1, minor}))
          spans[axis].push_back(encoding.axes[axis][minor]);
    ASSERT_EQ(layout.getSpans(), spans) << layout.str();
  }
}

// Spans keep the axes' digit order, so a sweep is row-major in the tile.
TEST(Distribution, SweepVisitsAThreadsElementsInOrder) {
  Random random(3);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    std::vector<Indices> held = Table(layout).elements.back();
    std::vector<Indices> visited;
    std::vector<std::vector<Indices>> visits = layout.sweep();
    for (const std::vector<Indices> &visit : visits)
      visited.push_back(held[layout.getRegister(layout.getElement(visit))]);
    std::ranges::sort(held);
    ASSERT_EQ(visited, held) << layout.str();
    ASSERT_TRUE(std::ranges::is_sorted(visits)) << layout.str();
  }
}

TEST(Distribution, FromItsOwnDigits) {
  Random random(4);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    Table table(layout);
    Table rebuilt(unwrap(Distribution::fromDigits(
        layout.getRank(), static_cast<int>(table.partitionLengths.size()),
        layout.getDigits())));
    ASSERT_EQ(rebuilt.elements, table.elements) << layout.str();
    ASSERT_EQ(rebuilt.replicas, table.replicas) << layout.str();
    ASSERT_EQ(rebuilt.partitionLengths, table.partitionLengths);
  }
}

TEST(Distribution, CanonicalFormKeepsTheTable) {
  Random random(5);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    SCOPED_TRACE(layout.str());
    Distribution canonical = layout.canonicalize();
    ASSERT_EQ(Table(canonical).elements, Table(layout).elements);
    ASSERT_EQ(canonical.canonicalize().str(), canonical.str());
    ASSERT_EQ(canonical.getPartitionLengths().size(), 1U);
    for (const Digit &digit : canonical.getDigits())
      ASSERT_GT(digit.radix, 1);
  }
}

TEST(Distribution, EquivalentExactlyWhenTablesAreEqual) {
  Random random(6);
  int spelledDifferently = 0;
  for (int round = 0; round < 10 * kRounds; ++round) {
    Indices shape{random.pick({1, 2, 4, 6}), random.pick({1, 3, 6})};
    int64_t threads = random.pick({1, 2, 6, 12});
    Distribution left = random.makeCovering(shape, threads);
    Distribution right = random.makeCovering(shape, threads);
    bool isSame = Table(left).elements == Table(right).elements;
    ASSERT_EQ(left.isEquivalent(right), isSame)
        << left.str() << " and " << right.str();
    spelledDifferently += isSame && left != right ? 1 : 0;
  }
  EXPECT_GT(spelledDifferently, 100);
}

static std::string writeSequence(const Indices &numbers) {
  return fmt::format("sequence<{}>", fmt::join(numbers, ", "));
}

static std::string writeCkTile(const Encoding &encoding) {
  auto writeNames = [](const std::vector<DigitName> &names,
                       int DigitName::*part) {
    Indices numbers;
    for (DigitName name : names)
      numbers.push_back(name.*part);
    return writeSequence(numbers);
  };
  std::vector<std::string> axes, majors, minors;
  for (const Indices &radices : encoding.axes)
    axes.push_back(writeSequence(radices));
  for (const std::vector<DigitName> &names : encoding.partitions) {
    majors.push_back(writeNames(names, &DigitName::major));
    minors.push_back(writeNames(names, &DigitName::minor));
  }
  return fmt::format(
      "tile_distribution_encoding<{}, tuple<{}>, tuple<{}>, tuple<{}>, {}, {}>",
      writeSequence(encoding.replicas), fmt::join(axes, ", "),
      fmt::join(majors, ", "), fmt::join(minors, ", "),
      writeNames(encoding.elements, &DigitName::major),
      writeNames(encoding.elements, &DigitName::minor));
}

TEST(Distribution, ReadsBothTextForms) {
  Random random(7);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    ASSERT_TRUE(parse(layout.str()) == layout) << layout.str();
    ASSERT_TRUE(parse(writeCkTile(layout.getEncoding())) == layout)
        << layout.str();
  }
}

/// The value of the line of `description` such as `x1 = p1/2%8*4 + y1`.
static int64_t evaluate(const std::string &description, const std::string &name,
                        const Indices &p, const Indices &y) {
  size_t begin = description.find("\n" + name + " =") + name.size() + 3;
  std::istringstream line(
      description.substr(begin, description.find('\n', begin) - begin));
  int64_t sum = 0;
  int64_t term = 0;
  char symbol = 0;
  for (int64_t number = 0; line >> symbol;) {
    if (symbol == '+')
      sum += std::exchange(term, 0);
    else if (line >> number)
      term = symbol == 'p'   ? p.at(number)
             : symbol == 'y' ? y.at(number)
             : symbol == '/' ? term / number
             : symbol == '%' ? term % number
                             : term * number;
  }
  return sum + term;
}

TEST(Distribution, DescribesItselfInTrueFormulas) {
  Random random(8);
  for (int round = 0; round < kRounds; ++round) {
    Distribution layout = random.makeAny();
    std::string text = layout.describe();
    Table table(layout);
    for (int sample = 0; sample < 8; ++sample) {
      int64_t thread = random.below(table.countThreads());
      int64_t reg = random.below(table.countRegisters());
      Indices p = countUp(table.partitionLengths)[thread];
      Indices y = countUp(table.elementLengths)[reg];
      ASSERT_EQ(evaluate(text, "d", p, y), reg) << text;
      for (int axis = 0; axis < layout.getRank(); ++axis)
        ASSERT_EQ(evaluate(text, fmt::format("x{}", axis), p, y),
                  table.elements[thread][reg][axis])
            << text;
    }
  }
}
