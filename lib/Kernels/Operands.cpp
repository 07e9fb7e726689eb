#include "Kernels/Operands.h"

#include "Support/Errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

using namespace tilejit;

Status tilejit::checkShape(std::string_view name, const View &view,
                           std::span<const int64_t> lengths,
                           std::string_view axes) {
  if (view.rank != std::ssize(lengths))
    return invalidArgument("{} must be {}, but has {} axes", name, axes,
                           view.rank);
  std::span shape(view.shape.data(), lengths.size());
  for (size_t axis = 0; axis < lengths.size(); ++axis)
    if (shape[axis] < 0 ||
        (lengths[axis] != kAnyLength && lengths[axis] != shape[axis]))
      return invalidArgument(
          "{} must be {}, with {} along axis {}, but is [{}]", name, axes,
          lengths[axis] == kAnyLength ? "0 or more"
                                      : std::to_string(lengths[axis]),
          axis, fmt::join(shape, ", "));
  return Success();
}

Status tilejit::checkType(std::string_view name, const View &view,
                          std::initializer_list<DataType> types) {
  if (std::ranges::count(types, view.type) != 0)
    return Success();
  std::string names;
  for (const DataType &type : types)
    names += fmt::format("{}{}",
                         names.empty()              ? ""
                         : &type + 1 == types.end() ? " or "
                                                    : ", ",
                         getName(type));
  return invalidArgument("{} must hold {}, but holds {}", name, names,
                         getName(view.type));
}

Status tilejit::checkIntegers(std::string_view name, const View &view,
                              std::initializer_list<int64_t> lengths,
                              std::string_view axes) {
  TILEJIT_TRY(checkShape(name, view, lengths, axes));
  return checkType(name, view, {DataType::I32});
}

Status tilejit::checkApart(std::string_view name, const View &result,
                           std::initializer_list<View> operands) {
  for (const View &operand : operands)
    if (result.data && result.data == operand.data && !result.isEmpty() &&
        !operand.isEmpty())
      return invalidArgument("{} must not overlap what it is computed from",
                             name);
  return Success();
}

Status tilejit::checkCache(const KvCache &cache, DataType type, int64_t dim) {
  constexpr std::string_view kAxes = "[pages, page size, KV heads, dim]";
  const View &keys = cache.keys;
  TILEJIT_TRY(checkShape("the cache of keys", keys,
                         {kAnyLength, kAnyLength, kAnyLength, dim}, kAxes));
  TILEJIT_TRY(checkShape("the cache of values", cache.values,
                         std::span(keys.shape.data(), keys.rank), kAxes));
  TILEJIT_TRY(checkType("the cache of keys", keys,
                        {type, DataType::F8E4M3, DataType::F8E5M2}));
  TILEJIT_TRY(checkType("the cache of values", cache.values, {keys.type}));
  if (std::min({keys.shape[1], keys.shape[2], dim}) < 1)
    return invalidArgument("the page size, KV heads and dim must be positive, "
                           "but are {}, {} and {}",
                           keys.shape[1], keys.shape[2], dim);
  for (float scale : {cache.keyScale, cache.valueScale})
    if (!std::isfinite(scale) || scale == 0)
      return invalidArgument(
          "the cache's scales must be finite and not 0, but one is {}", scale);
  return Success();
}

View tilejit::insertAxis(View view, int axis) {
  for (int moved = view.rank++; moved > axis; --moved) {
    view.shape[moved] = view.shape[moved - 1];
    view.strides[moved] = view.strides[moved - 1];
  }
  view.shape[axis] = 1;
  // That of the next axis may be 1, which would hide the alignment.
  view.strides[axis] = view.strides[0];
  return view;
}

void tilejit::forgetStrides(Argument &example) {
  std::get_if<View>(&example)->strides.fill(0);
}
