#include "Plan/Signature.h"

#include "Support/Errors.h"

#include <algorithm>
#include <cmath>

using namespace tilejit;

static Status checkScalar(const Parameter &parameter,
                          const Argument &argument) {
  if (std::holds_alternative<View>(argument))
    return invalidArgument("'{}' must be a scalar, but is a view",
                           parameter.name);
  if (isFloat(parameter.type))
    return Success();
  const auto *integer = std::get_if<int64_t>(&argument);
  if (!integer)
    return invalidArgument("'{}' must be an integer, but is the float {}",
                           parameter.name, std::get<double>(argument));
  int64_t excess = *integer >> (8 * getByteWidth(parameter.type) - 1);
  if (excess != 0 && excess != -1)
    return invalidArgument("'{}' is {}, which does not fit {}", parameter.name,
                           *integer, getName(parameter.type));
  return Success();
}

static Status checkView(const Parameter &parameter, const View *view) {
  if (!view)
    return invalidArgument("'{}' must be a view, but is a scalar",
                           parameter.name);
  if (view->rank != std::ssize(parameter.shape))
    return invalidArgument("'{}' must have {} axes, but has {}", parameter.name,
                           parameter.shape.size(), view->rank);
  if (view->type != parameter.type)
    return invalidArgument("'{}' must hold {}, but holds {}", parameter.name,
                           getName(parameter.type), getName(view->type));
  if (reinterpret_cast<uintptr_t>(view->data) % getByteWidth(view->type) != 0)
    return invalidArgument("the address of '{}' is not aligned to its {}-byte "
                           "elements",
                           parameter.name, getByteWidth(view->type));
  for (int axis = 0; axis < view->rank; ++axis)
    if (view->shape[axis] < 0 || view->shape[axis] > kMaxExtent)
      return invalidArgument("axis {} of '{}' has length {}, outside 0 to 2^48",
                             axis, parameter.name, view->shape[axis]);
  return Success();
}

size_t Signature::getArgumentCount() const {
  return std::ranges::count_if(parameters, &Parameter::isArgument);
}

size_t Signature::getCopyCount() const {
  return std::ranges::count_if(parameters, [](const Parameter &parameter) {
    return parameter.copy.has_value();
  });
}

Sizes Signature::getTypicalSizes() const {
  constexpr int64_t kTypicalSize = 4096;
  Sizes values{};
  std::fill_n(values.begin(), sizes.size(), kTypicalSize);
  return values;
}

Result<Sizes> Signature::bind(std::span<const Argument> arguments) const {
  if (arguments.size() != getArgumentCount())
    return invalidArgument("kernel '{}' takes {} arguments, but was given {}",
                           kernelName, getArgumentCount(), arguments.size());
  Sizes values{};
  std::array<const Parameter *, kMaxSizes> boundBy{};
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Parameter &parameter = parameters[index];
    if (!parameter.isView) {
      TILEJIT_TRY(checkScalar(parameter, arguments[index]));
      continue;
    }
    const View *view = std::get_if<View>(&arguments[index]);
    TILEJIT_TRY(checkView(parameter, view));
    for (int axis = 0; axis < view->rank; ++axis) {
      auto [size, constant] = parameter.shape[axis];
      int64_t length = view->shape[axis];
      if (size < 0) {
        if (length != constant)
          return invalidArgument("axis {} of '{}' must have length {}, but has "
                                 "{}",
                                 axis, parameter.name, constant, length);
      } else if (!boundBy[size]) {
        boundBy[size] = &parameter;
        values[size] = length;
      } else if (values[size] != length) {
        return invalidArgument("size {} is {} in '{}', but {} in axis {} of "
                               "'{}'",
                               sizes[size].name, values[size],
                               boundBy[size]->name, length, axis,
                               parameter.name);
      }
    }
  }
  for (size_t size = 0; size < sizes.size(); ++size)
    if (sizes[size].limit > 0 && values[size] > sizes[size].limit)
      return invalidArgument("size {} is {}, but the tile that covers it has "
                             "length {}",
                             sizes[size].name, values[size], sizes[size].limit);
  return values;
}

/// Whether some axis steps within the span of the axes with shorter strides.
static bool overlapsItself(const View &view) {
  auto getStep = [&](int axis) {
    return std::pair(std::abs(static_cast<double>(view.strides[axis])), axis);
  };
  for (int axis = 0; axis < view.rank; ++axis) {
    double span = 0;
    for (int inner = 0; inner < view.rank; ++inner)
      if (getStep(inner) < getStep(axis))
        span +=
            getStep(inner).first * static_cast<double>(view.shape[inner] - 1);
    if (view.shape[axis] > 1 && getStep(axis).first <= span)
      return true;
  }
  return false;
}

Status tilejit::checkOperand(const Parameter &parameter, const View &view) {
  if (view.isEmpty()) {
    // The code counts a matrix's steps in 32 bits.
    if (parameter.operandClass.suitsBlocks &&
        std::max(view.shape[view.rank - 2], view.shape[view.rank - 1]) >
            kBlockExtentLimit)
      return invalidArgument("the kernel was prepared for '{}' with at most {} "
                             "rows and columns",
                             parameter.name, kBlockExtentLimit);
    return Success();
  }
  if (!view.data)
    return invalidArgument("'{}' has elements, but its address is null",
                           parameter.name);
  if (!parameter.operandClass.holds(view))
    return invalidArgument(
        "the kernel was prepared for '{}' with {}, but it has "
        "{}; prepare it with the least aligned operand that it "
        "will meet",
        parameter.name, parameter.operandClass.str(),
        OperandClass::of(view).str());
  if (parameter.isWritten && overlapsItself(view))
    return invalidArgument("'{}' is written, but its strides make its elements "
                           "overlap",
                           parameter.name);
  return Success();
}
