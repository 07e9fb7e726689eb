#include "Target/SPIRV/Xe/Blocks.h"

#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"

#include "mlir/IR/Matchers.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::xe;

static StringRef explain(TypedValue<ViewType> view, ValueRange origin,
                         size_t rank) {
  ViewType type = view.getType();
  int64_t width = getByteWidth(type.getElementType());
  if (rank != 2 || (width != 2 && width != 4))
    return "they move matrices of 16-bit or 32-bit elements";
  if (!type.getSuitsBlocks())
    return "the view is not known to start on 64 bytes, with lines of at least "
           "64 bytes and a multiple of 4 that are a multiple of 16 apart";
  if (getKnownDivisor(origin[type.getContiguousAxis()]) * width < 4)
    return "the window is not known to start on 4 bytes";
  if (llvm::any_of(view.getUsers(), llvm::IsaPred<AtomicOp>))
    return "atomics work on the view too";
  return "";
}

constexpr StringLiteral kCutLines = "'until' cuts its lines";
static bool cutsLines(auto access) {
  return access.getEnd() &&
         getContiguousAxis(access.getView().getType(), 2) != 1;
}

StringRef xe::explainNoBlocks(LoadOp load) {
  if (load.getFill() && !matchPattern(load.getFill(), m_PosZeroFloat()) &&
      !matchPattern(load.getFill(), m_Zero()))
    return "the fill is not 0";
  if (cutsLines(load))
    return kCutLines;
  return explain(load.getView(), load.getOrigin(),
                 getDims(load.getType()).size());
}

StringRef xe::explainNoBlocks(StoreOp store) {
  if (cutsLines(store))
    return kCutLines;
  return explain(store.getView(), store.getOrigin(),
                 getDims(store.getValue().getType()).size());
}

StringRef xe::explainNoBlocks(PrefetchOp prefetch) {
  bool isMatrix = prefetch.getShape().size() >= 2 &&
                  llvm::all_of(prefetch.getShape().drop_back(2),
                               [](int64_t length) { return length == 1; });
  return explain(prefetch.getView(), prefetch.getOrigin(), isMatrix ? 2 : 0);
}

static std::optional<Blocks> matchPlain(Value tile, ViewType view,
                                        int64_t mostLines) {
  const Distribution &distribution = getDistribution(tile);
  int axis = getContiguousAxis(view, 2);
  std::optional<Strips> strips = Strips::match(distribution, axis);
  if (!strips)
    return std::nullopt;
  return Blocks{*strips, /*isTransposed=*/false,
                std::gcd(getThreadRun(distribution, 1 - axis), mostLines)};
}

std::optional<Blocks> Blocks::match(LoadOp load) {
  ViewType view = load.getView().getType();
  int64_t width = getByteWidth(view.getElementType());
  if (std::optional<Blocks> blocks = matchPlain(load, view, kMostLoadedLines)) {
    // A line of a block has at most 64 bytes.
    const Indices &starts = blocks->strips.starts;
    bool isPaired = width == 2 && starts.size() % 2 == 0;
    for (size_t strip = 0; isPaired && strip < starts.size(); strip += 2)
      isPaired = starts[strip + 1] == starts[strip] + kLanes;
    blocks->stripCount = isPaired ? 2 : 1;
    return blocks;
  }
  int axis = getContiguousAxis(view, 2);
  int64_t run = kTransposedLineBytes / width;
  std::optional<Strips> strips = Strips::match(getDistribution(load), 1 - axis);
  if (!strips || getThreadRun(getDistribution(load), axis) % run != 0)
    return std::nullopt;
  return Blocks{*strips, /*isTransposed=*/true, run};
}

std::optional<Blocks> Blocks::match(StoreOp store) {
  return matchPlain(store.getValue(), store.getView().getType(),
                    kMostStoredLines);
}
