#include "ProgramBuilder.h"

#include "Factorize.h"
#include "Support/Arithmetic.h"

#include <fmt/ranges.h>

#include <cmath>

using namespace tilejit;

/// More would be right too, but slow to build on the CPU device.
constexpr int64_t kMaxRegisters = 24;

std::string TileType::getDims() const {
  return fmt::format("{}x{}", fmt::join(shape, "x"), element);
}

std::string TileType::str() const {
  if (shape.empty())
    return element;
  return fmt::format(
      "!tile.tile<{}{}>", getDims(),
      distribution ? fmt::format(", #tile.dist<\"{}\">", distribution->str())
                   : "");
}

int TileType::getWidth() const {
  if (element == "i1" || element == "index")
    return element == "i1" ? 1 : 64;
  return 8 * static_cast<int>(getByteWidth(*parseDataType(element)));
}

Indices ProgramBuilder::drawOrder(size_t rank) {
  Indices order(rank);
  std::iota(order.begin(), order.end(), 0);
  shuffle(order);
  return order;
}

bool ProgramBuilder::isAffordable(const Indices &shape) const {
  int64_t count = product(shape);
  return shape.size() <= 3 &&
         count / std::gcd(count, program.threads) <= kMaxRegisters / 2;
}

Indices ProgramBuilder::drawShape() {
  while (true) {
    Indices shape(pick<int>({1, 2, 2, 2, 3}));
    for (int64_t &length : shape)
      length = pick<int>(
          {1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, 16, 24, 32, 48, 64, 96, 128});
    if (isAffordable(shape))
      return shape;
  }
}

std::string ProgramBuilder::drawElement(bool inMemory) {
  if (!inMemory && isOneIn(8))
    return isOneIn(2) ? "i1" : "index";
  return pick<std::string>({"f32", "f32", "f32", "f16", "bf16", "f64",
                            "f8E4M3FN", "f8E5M2", "i8", "i16", "i32", "i32",
                            "i64"});
}

Distribution ProgramBuilder::drawDistribution(const Indices &shape) {
  for (int attempt = 0;; ++attempt) {
    int64_t threads =
        program.threads / (attempt == 0 ? pick<int>({1, 1, 1, 2, 4}) : 1);
    int partitions = isOneIn(4) ? 1 : 2;
    std::vector<Digit> digits;
    auto add = [&](int axis, int64_t radix, bool isThread) {
      int owner =
          isThread ? (isOneIn(3) ? 0 : partitions - 1) : Digit::kRegister;
      // Digits left in order make runs, which random places seldom do.
      digits.push_back(
          {axis, radix, owner, isOneIn(2) ? draw(0, 99) : -std::ssize(digits)});
      threads /= isThread ? radix : 1;
    };
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      Indices radices = factorize(shape[axis]);
      if (isOneIn(6))
        radices.push_back(1);
      shuffle(radices);
      if (radices.size() > 2 && isOneIn(2)) {
        radices.end()[-2] *= radices.back();
        radices.pop_back();
      }
      for (int64_t radix : radices)
        add(axis, radix, threads % radix == 0 && !isOneIn(3 + attempt));
    }
    for (int64_t radix : factorize(threads))
      add(Digit::kReplica, radix, true);
    Distribution drawn = *Distribution::fromDigits(
        static_cast<int>(shape.size()), partitions, digits);
    if (drawn.getRegisterCount() <= kMaxRegisters + attempt)
      return drawn;
  }
}

ViewArgument ProgramBuilder::addView(const std::string &element,
                                     const Indices &shape, bool isSmall,
                                     bool isAligned) {
  ArrayLayout layout;
  if (isOneIn(3))
    layout.order = drawOrder(shape.size());
  int64_t line =
      shape[layout.order.empty() ? shape.size() - 1 : layout.order.back()];
  layout.padding = isAligned ? roundUp(line, 16) - line : draw(0, 2);
  layout.misalignment = isAligned ? 0 : draw(0, 3);
  HostArray &array =
      program.arrays.emplace_back(*parseDataType(element), shape, layout);
  for (int64_t at = 0; at < array.size(); ++at) {
    double value =
        static_cast<double>(isSmall ? draw(-3, 3) : draw(-2000, 2000)) /
        (isSmall ? 1 : 37);
    if (!isSmall && isOneIn(40))
      value =
          pick<double>({0, INFINITY, -INFINITY, NAN, 1e-7, 3e9, -7e4, 1e-41});
    array.set(at, value);
  }

  std::string dims;
  for (int64_t length : shape)
    dims += isOneIn(3) ? fmt::format("{}x", length) : "?x";
  ViewArgument view{fmt::format("%a{}", arguments.size()),
                    fmt::format("!tile.view<{}{}>", dims, element), element,
                    shape, isSmall};
  arguments.push_back(fmt::format("{}: {}", view.name, view.type));
  return view;
}

Variable ProgramBuilder::define(TileType type, const std::string &text) {
  Variable variable{makeName(), std::move(type)};
  addLine(fmt::format("{} = {}", variable.name, text));
  return variable;
}

Variable ProgramBuilder::constant(const TileType &type, int64_t value) {
  return define(type, fmt::format("tile.constant {} : {}", value, type.str()));
}

Variable ProgramBuilder::apply(const std::string &op,
                               const std::vector<Variable> &operands) {
  std::string list;
  for (const Variable &operand : operands)
    list += (list.empty() ? "" : ", ") + operand.name;
  const TileType &type = operands.back().type;
  return define(op.starts_with("compare") ? type.holding("i1") : type,
                fmt::format("tile.{} {} : {}", op, list, type.str()));
}

Variable ProgramBuilder::convert(const Variable &value,
                                 const std::string &element) {
  if (value.type.element == element)
    return value;
  TileType type = value.type.holding(element);
  return define(type, fmt::format("tile.convert {} : {} to {}", value.name,
                                  value.type.str(), type.str()));
}

Variable ProgramBuilder::coerce(Variable value, const TileType &type) {
  value = convert(value, type.element);
  if (value.type.distribution == type.distribution)
    return value;
  return define(type, fmt::format("tile.redistribute {} : {} to {}", value.name,
                                  value.type.str(), type.str()));
}

Variable ProgramBuilder::shrink(const Variable &value,
                                const std::string &element) {
  Variable whole = convert(value, "i32");
  return convert(apply("and", {whole, constant(whole.type, 7)}), element);
}
