#include "Viewer/Selection.h"

#include "Array.h"
#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/ranges.h>

using namespace tilejit;

/// A tile of 256x256.
static constexpr int64_t kMaxShownElements = 1 << 16;
static constexpr size_t kMaxListedReplicas = 8;

std::string HolderGrid::getPlaneName(int64_t plane) const {
  if (shape.size() <= 2)
    return "";
  Indices leading =
      getCoordinates(plane, std::span(shape).first(shape.size() - 2));
  return fmt::format("[{}, :, :]", fmt::join(leading, ", "));
}

static Status applySlice(Selection &selection, llvm::StringRef text) {
  const Distribution &whole = selection.distribution;
  Indices begins;
  Indices ends;
  for (llvm::StringRef range : llvm::split(text, ',')) {
    auto [first, last] = range.split(':');
    auto parse = [](llvm::StringRef word, int64_t &bound) {
      return word.trim().empty() || !word.trim().getAsInteger(10, bound);
    };
    if (!range.contains(':') || !parse(first, begins.emplace_back(0)) ||
        !parse(last, ends.emplace_back(-1)))
      return invalidArgument("--slice takes BEGIN:END for each axis, such as "
                             "0:4,8:16, not '{}'",
                             text.str());
  }
  TILEJIT_ASSIGN(slice, whole.sliceRegisters(begins, ends));
  selection.slice = slice;
  selection.isTrueWindow = static_cast<bool>(whole.sliceWindow(begins, ends));
  std::vector<std::string> ranges;
  for (auto [begin, length] : llvm::zip(begins, slice.distribution.getShape()))
    ranges.push_back(fmt::format("{}:{}", begin, begin + length));
  selection.range = fmt::format("[{}]", fmt::join(ranges, ", "));
  return Success();
}

Result<Selection> Selection::parse(std::string_view encoding,
                                   const std::optional<std::string> &slice) {
  TILEJIT_ASSIGN(distribution, Distribution::parse(encoding));
  Selection selection{distribution};
  if (slice)
    TILEJIT_TRY(applySlice(selection, *slice));
  return selection;
}

Indices Selection::getRegisters() const {
  if (slice)
    return slice->getSourceRegisters(distribution);
  Indices registers(distribution.getRegisterCount());
  std::iota(registers.begin(), registers.end(), 0);
  return registers;
}

Result<HolderGrid> Selection::getGrid() const {
  HolderGrid grid{distribution.getShape()};
  const Indices &shape = grid.shape;
  if (product(shape) > kMaxShownElements)
    return makeError(ErrorCode::Unsupported,
                     "the tile has {} elements, and a table or a picture shows "
                     "at most {}; --json has no such limit",
                     product(shape), kMaxShownElements);
  grid.columns = shape.empty() ? 1 : shape.back();
  grid.rows = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  grid.holders.resize(product(shape));

  std::vector<bool> isKept(distribution.getRegisterCount());
  for (int64_t reg : getRegisters())
    isKept[reg] = true;
  for (auto [index, holder] : llvm::enumerate(grid.holders)) {
    Indices coordinates = getCoordinates(index, shape);
    for (const Digit &digit : distribution.getDigits())
      if (!digit.isReplica())
        (digit.isRegister() ? holder.reg : holder.thread) +=
            coordinates[digit.axis] / digit.axisStride % digit.radix *
            digit.ownerStride;
    holder.isKept = isKept[holder.reg];
  }
  grid.replicaOffsets.resize(distribution.getReplicaCount());
  for (const Digit &digit : distribution.getDigits())
    if (digit.isReplica() && digit.radix > 1)
      for (auto [replica, offset] : llvm::enumerate(grid.replicaOffsets))
        offset += replica / digit.axisStride % digit.radix * digit.ownerStride;
  llvm::sort(grid.replicaOffsets);
  return grid;
}

std::string Selection::getThreadScheme() const {
  size_t count = distribution.getPartitionLengths().size();
  if (count == 1 || count == 2)
    return count == 1 ? "lane" : "subgroup.lane";
  return count == 0 ? "thread" : fmt::format("p0...p{}", count - 1);
}

std::string Selection::getThreadName(int64_t thread) const {
  Indices index = getCoordinates(thread, distribution.getPartitionLengths());
  return index.empty() ? "0" : fmt::format("{}", fmt::join(index, "."));
}

std::string Selection::describeSlice() const {
  if (!slice)
    return "";
  return fmt::format("The slice {} {} the true window.", range,
                     isTrueWindow ? "is" : "is not");
}

std::string Selection::describeReplicas(const HolderGrid &grid) const {
  size_t count = grid.replicaOffsets.size();
  if (count == 1)
    return "";
  std::vector<std::string> names;
  for (size_t index = 1; index < std::min(count, kMaxListedReplicas); ++index)
    names.push_back("+" + getThreadName(grid.replicaOffsets[index]));
  return fmt::format("Each element is held {} times: by its first {}, and at "
                     "{}{}",
                     count, getThreadScheme(), fmt::join(names, ", "),
                     count > kMaxListedReplicas ? ", ..." : ".");
}
