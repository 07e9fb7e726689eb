// Grows a kernel one random step at a time. Each step takes values that are in
// scope, and whatever nothing has used by the end is stored.
//
// Steps whose order a device may choose (sums of floats) first shrink their
// operands to small integers, so every comparison is exact.

#include "ProgramBuilder.h"
#include "Support/Arithmetic.h"

#include <fmt/ranges.h>

#include <set>

using namespace tilejit;

namespace {

/// An output, in which each work tile has a part of its own.
struct Slab {
  ViewArgument view;
  size_t rank;
};

class Generator : ProgramBuilder {
public:
  using ProgramBuilder::ProgramBuilder;
  Program run();

private:
  Variable take();
  Variable takeLike(const TileType &type);
  Variable takeArithmetic();
  std::string drawIndex();
  std::string drawOrigin(size_t count);
  std::string drawFill(const ViewArgument &view);
  ViewArgument getInput(size_t leastRank);
  Slab addSlab(const TileType &type);
  Variable iterate(const ViewArgument &view, const Indices &window,
                   const std::string &motion);
  Variable reshapeBy(const std::string &op, const Variable &source,
                     const std::string &words, Indices shape);
  std::string listCoordinates(const std::vector<Variable> &coordinates);
  Variable runRegion(const Variable &carried, const std::string &yield);

  Variable step();
  Variable load(const TileType &wanted);
  Variable elementwise();
  Variable bitcast();
  Variable reduce();
  Variable broadcast();
  Variable rearrange();
  Variable sliceRegisters();
  Variable sweep();
  Variable gather();
  Variable multiply();
  Variable loop();
  Variable branch();
  Variable fold();
  Variable foldProduct();
  Variable finishFold(const std::string &iterators, const Variable &init,
                      const std::string &kind,
                      const std::function<Variable(Variable)> &add);
  Variable write();
  Slab store(const Variable &value);

  std::vector<Variable> values;
  std::set<std::string> used;
  std::vector<std::string> indices{"%m", "%n"};
  std::vector<ViewArgument> inputs;
  Indices tileCounts;
  int depth = 0;
  bool mayWrite = false;
};

} // namespace

/// Keeps the arguments within the limits of a launch.
constexpr size_t kMaxViewsBeforeTheEnd = 7;

Variable Generator::take() {
  int64_t last = std::ssize(values) - 1;
  Variable value = values[isOneIn(3) ? draw(0, last) : last];
  used.insert(value.name);
  return value;
}

Variable Generator::takeLike(const TileType &type) {
  std::vector<Variable> fitting;
  std::copy_if(
      values.begin(), values.end(), std::back_inserter(fitting),
      [&](const Variable &value) { return value.type.shape == type.shape; });
  Variable value = fitting.empty() || isOneIn(3) ? load(type) : pick(fitting);
  used.insert(value.name);
  return coerce(value, type);
}

Variable Generator::takeArithmetic() {
  Variable value = take();
  bool isStorage =
      value.type.element == "i1" || value.type.element.starts_with("f8");
  return isStorage ? convert(value, pick<std::string>({"f32", "f16", "i32"}))
                   : value;
}

std::string Generator::drawIndex() {
  if (isOneIn(2))
    return index(pick<int>({0, 0, 0, 0, 8, 16, 1, 3, -2, -8}));
  Variable known{pick(indices), {{}, "index"}};
  return isOneIn(2)
             ? known.name
             : apply("add", {known, constant(known.type, draw(-9, 2))}).name;
}

std::string Generator::drawOrigin(size_t count) {
  std::vector<std::string> origin(count);
  for (std::string &coordinate : origin)
    coordinate = count > 2 && !isOneIn(3) ? index(0) : drawIndex();
  return fmt::format("{}", fmt::join(origin, ", "));
}

std::string Generator::drawFill(const ViewArgument &view) {
  return isOneIn(2) ? ""
                    : " fill " + constant({{}, view.element}, draw(-3, 3)).name;
}

ViewArgument Generator::getInput(size_t leastRank) {
  std::vector<ViewArgument> fitting;
  std::copy_if(
      inputs.begin(), inputs.end(), std::back_inserter(fitting),
      [&](const ViewArgument &view) { return view.shape.size() >= leastRank; });
  if (!fitting.empty() && (inputs.size() >= 3 || isOneIn(2)))
    return pick(fitting);
  Indices shape(std::max<size_t>(leastRank, draw(1, 2)));
  for (int64_t &length : shape)
    length = shape.size() > 2 ? draw(3, 20)
             : isOneIn(2)     ? 16 * draw(1, 5)
                              : draw(5, 70);
  std::string element = drawElement(/*inMemory=*/true);
  return inputs.emplace_back(addView(element, shape, false, isOneIn(2)));
}

Variable Generator::load(const TileType &wanted) {
  if (!wanted.shape.empty() && isOneIn(6)) {
    TileType type = wanted.holding(drawElement(/*inMemory=*/false));
    return define(type,
                  fmt::format("tile.iota {} : {}",
                              draw(0, std::ssize(type.shape) - 1), type.str()));
  }
  ViewArgument view = getInput(wanted.shape.size());
  TileType type{wanted.shape, view.element,
                isOneIn(2) ? wanted.distribution : std::nullopt};
  std::string origin = drawOrigin(view.shape.size());
  return define(type,
                fmt::format("tile.load {}[{}]{} : {} -> {}", view.name, origin,
                            drawFill(view), view.type, type.str()));
}

Variable Generator::elementwise() {
  Variable left = takeArithmetic();
  if (isOneIn(4))
    return apply(left.type.isFloat()
                     ? pick<std::string>({"neg", "abs", "floor", "ceil"})
                     : pick<std::string>({"neg", "abs"}),
                 {left});
  Variable right = takeLike(left.type);
  if (isOneIn(5)) {
    auto predicate = pick<std::string>({"eq", "ne", "lt", "le", "gt", "ge"});
    Variable condition = apply("compare " + predicate, {left, right});
    return isOneIn(3)
               ? condition
               : apply("select", {condition, takeLike(left.type), right});
  }
  if (left.type.isFloat() && isOneIn(5))
    return apply("fma", {left, right, left});
  std::vector<std::string> kinds{"add", "sub", "mul", "min", "max"};
  if (!left.type.isFloat())
    kinds.insert(kinds.end(), {"div", "rem", "and", "or", "xor", "shl", "shr"});
  return apply(pick(kinds), {left, right});
}

/// Devices need not agree on the bits of a NaN, so none is made or read.
Variable Generator::bitcast() {
  auto real = pick<std::string>({"f8E5M2", "f16", "bf16", "f32", "f64"});
  int width = TileType{{}, real}.getWidth();
  Variable bits = convert(take(), fmt::format("i{}", width));
  bits =
      apply("and", {bits, constant(bits.type, ~(int64_t{1} << (width - 2)))});
  auto cast = [&](const Variable &from, const TileType &to) {
    return define(to, fmt::format("tile.bitcast {} : {} to {}", from.name,
                                  from.type.str(), to.str()));
  };
  Variable number = cast(bits, bits.type.holding(real));
  return isOneIn(2) ? number : cast(number, bits.type);
}

/// An operation from `source` to a tile of `shape`, perhaps of a distribution.
Variable Generator::reshapeBy(const std::string &op, const Variable &source,
                              const std::string &words, Indices shape) {
  TileType type{std::move(shape), source.type.element};
  if (!type.shape.empty() && (op == "redistribute" ? !isOneIn(5) : isOneIn(4)))
    type.distribution = drawDistribution(type.shape);
  return define(type, fmt::format("tile.{} {} {} : {} to {}", op, source.name,
                                  words, source.type.str(), type.str()));
}

Variable Generator::reduce() {
  Variable source = isOneIn(8) ? convert(take(), "i1") : takeArithmetic();
  Indices shape = source.type.shape;
  if (shape.empty())
    return source;
  std::vector<std::string> kinds{"and", "or", "xor"};
  if (source.type.isFloat())
    kinds = {"add", "min", "max"};
  else if (source.type.element != "i1")
    kinds.insert(kinds.end(), {"add", "add", "mul", "min", "max"});
  std::string kind = pick(kinds);
  if (source.type.isFloat() && kind == "add")
    source = shrink(source, source.type.element);
  int64_t axis = draw(0, std::ssize(shape) - 1);
  shape.erase(shape.begin() + axis);
  return reshapeBy("reduce " + kind, source, fmt::format("along {}", axis),
                   shape);
}

Variable Generator::broadcast() {
  Variable source = take();
  if (source.type.shape.empty()) {
    TileType type{drawShape(), source.type.element};
    return define(type,
                  fmt::format("tile.splat {} : {}", source.name, type.str()));
  }
  Indices shape = source.type.shape;
  int64_t axis = draw(0, std::ssize(shape));
  shape.insert(shape.begin() + axis, pick<int>({1, 2, 3, 4, 8, 16, 32}));
  if (!isAffordable(shape))
    return source;
  return reshapeBy("broadcast", source, fmt::format("along {}", axis), shape);
}

Variable Generator::rearrange() {
  Variable source = take();
  Indices shape = source.type.shape;
  if (shape.empty())
    return source;
  switch (draw(0, 4)) {
  case 0: {
    Indices order = drawOrder(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = source.type.shape[order[axis]];
    return reshapeBy("transpose", source, fmt::format("{}", order), shape);
  }
  case 1: {
    Indices other;
    int64_t left = product(shape);
    for (int64_t cuts = draw(0, 2); cuts > 0; --cuts)
      left /= other.emplace_back(
          std::gcd(left, pick<int64_t>({2, 3, 4, 6, 8, 16, 20})));
    other.insert(other.begin() + draw(0, std::ssize(other)), left);
    return reshapeBy("reshape", source, "", other);
  }
  case 2: {
    Indices origin;
    for (int64_t &length : shape) {
      int64_t kept =
          isOneIn(4) ? draw(1, length)
                     : length / std::gcd(length, pick<int64_t>({1, 2, 4, 3}));
      origin.push_back(isOneIn(2) ? draw(0, length - kept)
                                  : kept * draw(0, length / kept - 1));
      length = kept;
    }
    return isAffordable(shape)
               ? reshapeBy("slice", source, fmt::format("{}", origin), shape)
               : source;
  }
  default:
    return reshapeBy("redistribute", source, "", shape);
  }
}

Variable Generator::sliceRegisters() {
  Variable source = take();
  const Indices &shape = source.type.shape;
  if (shape.empty())
    return source;
  Distribution whole = drawDistribution(shape);
  source = coerce(source, {shape, source.type.element, whole});
  Indices begin;
  Indices end;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t parts =
        std::gcd(product(whole.getSpans()[axis]), pick<int64_t>({1, 2, 4, 6}));
    begin.push_back(shape[axis] / parts * draw(0, parts - 1));
    end.push_back(begin.back() + shape[axis] / parts);
  }
  Result<Slice> slice = whole.sliceRegisters(begin, end);
  if (!slice)
    return source;
  TileType type{slice->distribution.getShape(), source.type.element,
                slice->distribution};
  return define(type,
                fmt::format("tile.register_slice {} {} : {} to {}", source.name,
                            begin, source.type.str(), type.str()));
}

Variable Generator::sweep() {
  Variable source = take();
  const Indices &shape = source.type.shape;
  if (shape.empty())
    return source;
  source = coerce(source, {shape, "i32", drawDistribution(shape)});
  TileType scalar{{}, "i32"};
  Variable first = constant(scalar, 1);
  Variable result = define(
      source.type, fmt::format("tile.sweep {0} carry ({1} : i32) : {2} "
                               "-> {2} {{",
                               source.name, first.name, source.type.str()));
  Variable element{makeName(), scalar};
  Variable carried{makeName(), scalar};
  addLine(fmt::format("^bb0({}: i32, {}: i32):", element.name, carried.name));
  int64_t axis = draw(0, std::ssize(shape) - 1);
  auto kind = pick<std::string>({fmt::format("coordinate {}", axis),
                                 fmt::format("span {}", axis), "partition 0",
                                 "partition 1", "register 0"});
  Variable place =
      convert(define({{}, "index"}, "tile.sweep_index " + kind), "i32");
  Variable mixed = apply("mul", {carried, constant(scalar, 3)});
  mixed = apply("add", {mixed, apply("xor", {element, place})});
  addLine(fmt::format("tile.yield {0}, {0} : i32, i32\n    }}", mixed.name));
  return result;
}

std::string
Generator::listCoordinates(const std::vector<Variable> &coordinates) {
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const Variable &coordinate : coordinates) {
    names.push_back(coordinate.name);
    types.push_back(coordinate.type.str());
  }
  return fmt::format("[{} : {}]", fmt::join(names, ", "),
                     fmt::join(types, ", "));
}

Variable Generator::gather() {
  Variable source = take();
  if (source.type.shape.empty())
    return source;
  ViewArgument view = getInput(1);
  std::vector<Variable> coordinates(view.shape.size());
  for (Variable &coordinate : coordinates)
    coordinate = isOneIn(3) ? Variable{drawIndex(), {{}, "index"}}
                 : isOneIn(2)
                     ? convert(source, pick<std::string>({"i8", "i64"}))
                     : shrink(source, "i32");
  TileType type = source.type.holding(view.element);
  return define(type, fmt::format("tile.gather {}{}{} : {} -> {}", view.name,
                                  listCoordinates(coordinates), drawFill(view),
                                  view.type, type.str()));
}

Variable Generator::multiply() {
  Variable left = take();
  if (left.type.shape.size() != 2)
    left = load({{pick<int>({16, 32, 5}), 16}});
  Indices shape{left.type.shape[0], pick<int>({8, 16, 24, 3})};
  Indices rightShape{left.type.shape[1], shape[1]};
  if (!isAffordable(shape) || !isAffordable(rightShape))
    return left;
  auto factor =
      pick<std::string>({"f16", "f16", "bf16", "f32", "f64", "i8", "f8E4M3FN"});
  std::string total = factor == "i8" ? "i32" : factor == "f64" ? "f64" : "f32";
  left = shrink(left, factor);
  Variable right = shrink(takeLike({rightShape, "i32"}), factor);
  Variable sum = shrink(takeLike({shape, "i32"}), total);
  if (isOneIn(4))
    sum = coerce(sum, {shape, total, drawDistribution(shape)});
  return define(sum.type,
                fmt::format("tile.mma {}, {}, {} : {}, {}, {}", left.name,
                            right.name, sum.name, left.type.str(),
                            right.type.str(), sum.type.str()));
}

/// A few steps in a scope of their own. Returns a value like `carried`.
Variable Generator::runRegion(const Variable &carried,
                              const std::string &yield) {
  size_t outer = values.size();
  values.push_back(carried);
  ++depth;
  for (int64_t count = draw(1, 3); count > 0; --count)
    values.push_back(step());
  --depth;
  auto last =
      std::find_if(values.rbegin(), values.rend(), [&](const Variable &value) {
        return value.type.shape == carried.type.shape;
      });
  Variable result = coerce(*last, carried.type);
  values.resize(outer);
  if (!yield.empty())
    addLine(fmt::format("{} {} : {}\n    }}", yield, result.name,
                        result.type.str()));
  return result;
}

/// The variable's `element` holds the iterator's whole type.
Variable Generator::iterate(const ViewArgument &view, const Indices &window,
                            const std::string &motion) {
  std::string type = fmt::format("!tile.iterator<{}>",
                                 TileType{window, view.element}.getDims());
  std::string origin = drawOrigin(view.shape.size());
  return define({{}, type},
                fmt::format("tile.iterator {}[{}] {}{} : {} -> {}", view.name,
                            origin, motion, drawFill(view), view.type, type));
}

Variable Generator::loop() {
  Variable init = take();
  if (init.type.shape.empty())
    return init;
  ViewArgument view = getInput(init.type.shape.size());
  std::string motion =
      fmt::format("along {}", draw(0, std::ssize(view.shape) - 1));
  motion += isOneIn(2) ? " step " + drawIndex() : "";
  Variable iterator = iterate(view, init.type.shape, isOneIn(8) ? "" : motion);
  std::vector<std::string> bounds{index(draw(-2, 3)), pick(indices),
                                  index(pick<int>({3, 4, 5, 8, 0}))};
  if (isOneIn(2))
    bounds = {bounds[1], bounds[0],
              apply("neg", {{bounds[2], {{}, "index"}}}).name};

  Variable result{makeName(), init.type};
  Variable carried{makeName(), init.type};
  std::string place = makeName();
  indices.push_back(makeName());
  addLine(fmt::format(
      "{}, {} = tile.for {} = {} to {} step {} init ({} = {} : {}, {} = {} : "
      "{}) {{",
      result.name, makeName(), indices.back(), bounds[0], bounds[1], bounds[2],
      carried.name, init.name, init.type.str(), place, iterator.name,
      iterator.type.str()));
  TileType windowType{init.type.shape, view.element};
  TileType whole = init.type.holding("i32");
  Variable window = define(windowType, fmt::format("tile.load_window {} : {}",
                                                   place, windowType.str()));
  Variable mixed =
      apply("add", {coerce(window, whole), convert(carried, "i32")});
  Variable next = runRegion(convert(mixed, init.type.element), "");
  Variable moved = apply("advance", {{place, iterator.type}});
  addLine(fmt::format("tile.yield {}, {} : {}, {}\n    }}", next.name,
                      moved.name, next.type.str(), moved.type.str()));
  indices.pop_back();
  return result;
}

Variable Generator::branch() {
  Variable source = take();
  TileType type{{}, "index"};
  Variable condition =
      apply("compare lt", {{pick(indices), type}, takeLike(type)});
  Variable result =
      define(source.type, fmt::format("scf.if {} -> {} {{", condition.name,
                                      source.type.str()));
  runRegion(source, "scf.yield");
  addLine("else {");
  runRegion(source, "scf.yield");
  return result;
}

Variable Generator::finishFold(const std::string &iterators,
                               const Variable &init, const std::string &kind,
                               const std::function<Variable(Variable)> &add) {
  Variable carried{makeName(), init.type};
  Variable result = define(
      init.type, fmt::format("tile.fold ({}) init ({} = {} : {}) {{", iterators,
                             carried.name, init.name, init.type.str()));
  addLine(
      fmt::format("tile.yield {} : {}", add(carried).name, init.type.str()));
  Variable left{makeName(), init.type};
  Variable right{makeName(), init.type};
  addLine(fmt::format("}} merge ({}, {}) {{", left.name, right.name));
  addLine(fmt::format("tile.yield {} : {}\n    }}",
                      apply(kind, {left, right}).name, init.type.str()));
  return result;
}

Variable Generator::fold() {
  Indices shape = drawShape();
  ViewArgument view = getInput(shape.size());
  std::string motion =
      fmt::format("along {}", draw(0, std::ssize(view.shape) - 1));
  motion += isOneIn(3) ? " step " + index(draw(0, 9)) : "";
  Variable iterator = iterate(view, shape, motion);
  auto element = pick<std::string>({"f32", "i32", "f64", "index"});
  auto kind = pick<std::string>({"add", "add", "max", "min"});
  bool isScalar = shape.size() == 1 && isOneIn(2);
  Variable init =
      shrink(takeLike({isScalar ? Indices() : shape, "i32"}), element);
  std::string place = makeName();
  return finishFold(
      fmt::format("{} = {} : {}", place, iterator.name, iterator.type.str()),
      init, kind, [&](const Variable &carried) {
        TileType type{shape, view.element};
        Variable window = define(
            type, fmt::format("tile.load_window {} : {}", place, type.str()));
        Variable term = shrink(runRegion(window, ""), element);
        if (isScalar)
          term = reshapeBy("reduce " + kind, term, "along 0", {});
        return apply(kind, {carried, term});
      });
}

/// A GEMM's main loop, with its operands either way round.
Variable Generator::foldProduct() {
  int64_t rows =
      program.threads >= 128 && !isOneIn(4) ? program.threads / 2 : 16;
  Indices shape{rows, pick<int>({8, 16, 16, 32, 48})};
  int64_t step = pick<int>({16, 16, 32});
  int64_t length = draw(1, 150);
  auto element = pick<std::string>({"f16", "bf16"});
  std::vector<std::string> iterators;
  std::vector<std::function<Variable()>> loads;
  for (int side : {0, 1}) {
    int64_t axis = draw(0, 1);
    Indices window(2, step);
    Indices whole(2, length);
    window[1 - axis] = shape[side];
    whole[1 - axis] = shape[side] + 8 * draw(-1, 2) + draw(0, 1);
    ViewArgument view = addView(element, whole, /*isSmall=*/true, !isOneIn(5));
    TileType type{window, element};
    std::string iteratorType =
        fmt::format("!tile.iterator<{}>", type.getDims());
    std::vector<std::string> origin(2, index(0));
    origin[1 - axis] = isOneIn(5) ? drawIndex() : indices[side];
    Variable iterator =
        define({}, fmt::format("tile.iterator {}[{}] along {} : {} -> {}",
                               view.name, fmt::join(origin, ", "), axis,
                               view.type, iteratorType));
    std::string place = makeName();
    iterators.push_back(
        fmt::format("{} = {} : {}", place, iterator.name, iteratorType));
    loads.emplace_back([=, this] {
      Variable loaded = define(
          type, fmt::format("tile.load_window {} : {}", place, type.str()));
      return axis != side ? loaded
                          : reshapeBy("transpose", loaded, "[1, 0]",
                                      {window[1], window[0]});
    });
  }
  if (isOneIn(2))
    program.options.clusterSize = 2;
  return finishFold(
      fmt::format("{}", fmt::join(iterators, ", ")),
      constant({shape, "f32"}, 1), "add", [&](const Variable &sum) {
        Variable left = loads[0]();
        Variable right = loads[1]();
        return define(sum.type,
                      fmt::format("tile.mma {}, {}, {} : {}, {}, {}", left.name,
                                  right.name, sum.name, left.type.str(),
                                  right.type.str(), sum.type.str()));
      });
}

Slab Generator::addSlab(const TileType &type) {
  Indices shape = tileCounts;
  bool isAligned = isOneIn(2);
  for (int64_t length : type.shape)
    shape.push_back(isAligned ? length
                              : std::max<int64_t>(length + draw(-2, 1), 1));
  return {addView(type.element, shape, /*isSmall=*/true, isAligned),
          type.shape.size()};
}

Slab Generator::store(const Variable &value) {
  std::string element = value.type.element;
  if (value.type.shape.size() == 2 && element == "f32" && isOneIn(2))
    element = "f16";
  Variable stored = convert(value, element == "i1"      ? "i8"
                                   : element == "index" ? "i64"
                                                        : element);
  Slab slab = addSlab(stored.type);
  std::string origin = "%row, %column";
  for (size_t axis = 0; axis < slab.rank; ++axis)
    origin += ", " + index(isOneIn(6) ? draw(-1, 2) : 0);
  addLine(fmt::format("tile.store {}, {}[{}] : {}, {}", stored.name,
                      slab.view.name, origin, stored.type.str(),
                      slab.view.type));
  return slab;
}

/// Writes in one of three ways, and reads the memory back a little shifted.
Variable Generator::write() {
  Variable value = take();
  if (!mayWrite || arguments.size() >= kMaxViewsBeforeTheEnd)
    return value;
  Indices shape = value.type.shape;
  int64_t way = draw(0, 3);
  auto atomic = [&](const Variable &term, const ViewArgument &view,
                    const std::vector<Variable> &coordinates) {
    std::vector<std::string> kinds{"add", "add", "min", "max"};
    if (!term.type.isFloat())
      kinds.insert(kinds.end(), {"and", "or", "xor"});
    return define(term.type, fmt::format("tile.atomic {} {}, {}{} : {}, {}",
                                         pick(kinds), term.name, view.name,
                                         listCoordinates(coordinates),
                                         term.type.str(), view.type));
  };
  Variable term =
      shrink(value, pick<std::string>({"i32", "i64", "f32", "f64"}));
  if (way == 0) {
    // All work tiles meet in this one.
    atomic(term, addView(term.type.element, {6}, /*isSmall=*/true, true),
           {shrink(value, "i16")});
    return value;
  }

  Slab slab = way == 1 ? store(value) : addSlab(term.type);
  std::vector<Variable> mirrored{{"%row", {{}, "index"}},
                                 {"%column", {{}, "index"}}};
  std::string origin = "%row, %column";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    TileType type = value.type.holding("i32");
    Variable place =
        define(type, fmt::format("tile.iota {} : {}", axis, type.str()));
    mirrored.push_back(apply("sub", {constant(type, shape[axis] - 1), place}));
    origin += ", " + index(draw(-1, 1));
  }
  if (way == 2 || (way == 3 && shape.empty()))
    values.push_back(atomic(term, slab.view, mirrored));
  else if (way == 3)
    addLine(fmt::format("tile.scatter {}, {}{} : {}, {}", term.name,
                        slab.view.name, listCoordinates(mirrored),
                        term.type.str(), slab.view.type));
  TileType type{shape, slab.view.element};
  return define(type, fmt::format("tile.load {}[{}] : {} -> {}", slab.view.name,
                                  origin, slab.view.type, type.str()));
}

Variable Generator::step() {
  using Step = Variable (Generator::*)();
  std::vector<Step> steps{&Generator::elementwise, &Generator::elementwise,
                          &Generator::elementwise, &Generator::rearrange,
                          &Generator::rearrange,   &Generator::rearrange,
                          &Generator::rearrange,   &Generator::reduce,
                          &Generator::reduce,      &Generator::broadcast,
                          &Generator::broadcast,   &Generator::sliceRegisters,
                          &Generator::bitcast,     &Generator::sweep,
                          &Generator::gather,      &Generator::multiply,
                          &Generator::write};
  if (depth < 2)
    steps.insert(steps.end(),
                 {&Generator::loop, &Generator::branch, &Generator::fold});
  if (isOneIn(10)) {
    Variable value = take();
    return convert(value, drawElement(/*inMemory=*/false));
  }
  return (this->*pick(steps))();
}

Program Generator::run() {
  program.threads = pick<int>({32, 32, 64, 64, 96, 128, 128, 256});
  program.pinsThreads = !isOneIn(4);
  program.options.stages = pick<std::optional<int>>({std::nullopt, 1, 2, 3});
  program.options.groupRows = static_cast<int>(draw(1, 3));
  program.options.lookahead = pick<int>({0, 0, 0, 1});
  program.options.spread = pick<int>({1, 1, 2, 12});
  Indices steps{pick<int>({1, 5, 8, 16}), pick<int>({3, 8, 16})};
  tileCounts = {draw(1, 3), draw(1, 3)};
  Indices extents;
  for (int axis : {0, 1})
    extents.push_back(tileCounts[axis] * steps[axis] -
                      draw(0, steps[axis] - 1));
  inputs.push_back(addView("f32", extents, false, isOneIn(2)));
  inputs[0].type = "!tile.view<M x N x f32>";
  arguments[0] = "%a0: " + inputs[0].type;
  addLine(fmt::format("%row = tile.div %m, {} : index", index(steps[0])));
  addLine(fmt::format("%column = tile.div %n, {} : index", index(steps[1])));

  values.push_back(load({drawShape()}));
  std::string split;
  if (int64_t start = draw(0, 4); start < 2) {
    used.insert(values.back().name);
    values.push_back(start == 0 ? fold() : foldProduct());
    program.options.splits = pick<int>({1, 1, 2, 3, 7});
    program.pinsThreads |= start == 1;
    split = values.back().name;
  }
  mayWrite = true;
  for (int64_t count = draw(2, 7); count > 0; --count)
    values.push_back(step());
  used.erase(values.back().name);
  used.erase(split);
  for (const Variable &value : values)
    if (used.insert(value.name).second)
      store(value);

  program.text = fmt::format(
      "tile.kernel @random<M: size, N: size>(\n    {}) {{\n"
      "  tile.for_tiles (%m, %n) over [M, N] step {} {{\n{}  }}\n}}\n",
      fmt::join(arguments, ",\n    "), steps, body);
  return std::move(program);
}

Program tilejit::generateProgram(uint64_t seed) {
  return Generator(seed).run();
}
