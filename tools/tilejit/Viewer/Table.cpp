// A distribution as a table for the terminal.

#include "Support/Errors.h"
#include "Viewer/Selection.h"

#include <algorithm>
#include <fmt/ranges.h>

using namespace tilejit;

/// With more replicas than this, a cell names only the first.
static constexpr size_t kMaxThreadsInCell = 4;

static std::string formatCell(const Selection &selection,
                              const HolderGrid &grid, const Holder &holder) {
  if (!holder.isKept)
    return "-";
  std::span<const int64_t> offsets = grid.replicaOffsets;
  std::vector<std::string> threads;
  for (int64_t offset :
       offsets.size() > kMaxThreadsInCell ? offsets.first(1) : offsets)
    threads.push_back(selection.getThreadName(holder.thread + offset));
  return fmt::format("{}:{}", fmt::join(threads, "|"), holder.reg);
}

static std::string formatHeading(const Selection &selection,
                                 const HolderGrid &grid) {
  std::string text = selection.distribution.describe() + "\n";
  if (const std::optional<Slice> &slice = selection.slice)
    text +=
        fmt::format("{}\n{}\nY origins {}, lengths {}\n\n",
                    selection.describeSlice(), slice->distribution.str(),
                    slice->origins, slice->distribution.getElementLengths());
  text +=
      fmt::format("Each cell is {}:register.\n", selection.getThreadScheme());
  if (grid.replicaOffsets.size() > 1)
    text += selection.describeReplicas(grid) + "\n";
  return text;
}

Result<std::string> tilejit::formatTable(const Selection &selection) {
  TILEJIT_ASSIGN(grid, selection.getGrid());
  std::vector<std::string> cells;
  size_t width = std::to_string(grid.columns - 1).size();
  for (const Holder &holder : grid.holders)
    width = std::max(
        width, cells.emplace_back(formatCell(selection, grid, holder)).size());
  size_t rowWidth = std::to_string(grid.rows - 1).size();

  std::string text = formatHeading(selection, grid);
  auto cell = cells.begin();
  for (int64_t plane = 0; plane < grid.getPlaneCount(); ++plane) {
    if (std::string name = grid.getPlaneName(plane); !name.empty())
      text += "\n" + name;
    text += fmt::format("\n{:{}}", "", rowWidth);
    for (int64_t column = 0; column < grid.columns; ++column)
      text += fmt::format("  {:>{}}", column, width);
    for (int64_t row = 0; row < grid.rows; ++row) {
      text += fmt::format("\n{:>{}}", row, rowWidth);
      for (int64_t column = 0; column < grid.columns; ++column)
        text += fmt::format("  {:>{}}", *cell++, width);
    }
    text += '\n';
  }
  return text;
}
