// The text and the operands of a random kernel, as they grow.

#ifndef TILEJIT_TEST_CONFORMANCE_PROGRAMBUILDER_H
#define TILEJIT_TEST_CONFORMANCE_PROGRAMBUILDER_H

#include "HostArray.h"

#include <fmt/core.h>

#include <deque>
#include <random>

namespace tilejit {

struct Program {
  std::string text;
  std::deque<HostArray> arrays;
  /// Of the workgroup; every distribution in the text divides it.
  int threads = 0;
  bool pinsThreads = false;
  PlanOptions options;
};

/// A tile's type, or with no shape a scalar's.
struct TileType {
  Indices shape;
  std::string element;
  std::optional<Distribution> distribution;

  std::string getDims() const;
  std::string str() const;
  TileType holding(std::string other) const {
    return {shape, std::move(other), distribution};
  }
  bool isFloat() const { return element.find('f') != std::string::npos; }
  int getWidth() const;
};

struct Variable {
  std::string name;
  TileType type;
};

struct ViewArgument {
  std::string name;
  std::string type;
  std::string element;
  Indices shape;
  /// It holds only integers from -3 to 3.
  bool isSmall = false;
};

class ProgramBuilder {
public:
  explicit ProgramBuilder(uint64_t seed) : random(seed) {}

protected:
  // Not std::uniform_int_distribution, whose values differ between libraries.
  int64_t draw(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  }
  bool isOneIn(int64_t count) { return draw(1, count) == 1; }
  template <typename T>
  T pick(const std::vector<T> &items) {
    return items[draw(0, std::ssize(items) - 1)];
  }
  template <typename T>
  void shuffle(std::vector<T> &items) {
    for (int64_t index = std::ssize(items) - 1; index > 0; --index)
      std::swap(items[index], items[draw(0, index)]);
  }
  Indices drawOrder(size_t rank);
  Indices drawShape();
  bool isAffordable(const Indices &shape) const;
  std::string drawElement(bool inMemory);
  Distribution drawDistribution(const Indices &shape);

  /// A new argument with random contents.
  ViewArgument addView(const std::string &element, const Indices &shape,
                       bool isSmall, bool isAligned);

  std::string makeName() { return fmt::format("%v{}", names++); }
  void addLine(const std::string &line) { body += "    " + line + "\n"; }
  /// Adds `%new = text`.
  Variable define(TileType type, const std::string &text);
  Variable constant(const TileType &type, int64_t value);
  Variable apply(const std::string &op, const std::vector<Variable> &operands);
  Variable convert(const Variable &value, const std::string &element);
  /// A value of the same shape, converted and redistributed to `type`.
  Variable coerce(Variable value, const TileType &type);
  /// Integers from 0 to 7, whose sums are exact in any order.
  Variable shrink(const Variable &value, const std::string &element);
  std::string index(int64_t value) {
    return constant({{}, "index"}, value).name;
  }

  Program program;
  std::vector<std::string> arguments;
  std::string body;

private:
  std::mt19937_64 random;
  int names = 0;
};

/// A seeded random kernel whose result is the same, to the bit, in whatever
/// order a device takes its sums.
Program generateProgram(uint64_t seed);

} // namespace tilejit

#endif // TILEJIT_TEST_CONFORMANCE_PROGRAMBUILDER_H
