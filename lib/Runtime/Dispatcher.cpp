#include "Runtime/Dispatcher.h"

#include "Plan/Cut.h"
#include "Plan/Plan.h"
#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include <algorithm>
#include <cstdlib>
#include <random>

using namespace tilejit;

/// Kernels number their work tiles in 32 bits, and a persistent workgroup adds
/// the grid's length to one.
constexpr int64_t kMaxWorkTiles = int64_t{1} << 30;
constexpr int64_t kWorkspaceAlignBytes = 256;

struct Dispatcher::Call {
  std::span<const Argument> arguments;
  Sizes sizes;
  /// By parameter, with the workspace's.
  std::array<View, kMaxParameters> views;
  int64_t workTiles = 0;
  /// Each sub-device has its own copies of operands, so that none waits for
  /// another. They come first in the workspace.
  size_t copyCount = 0;
  size_t copyBytesEach = 0;
  /// And its own batons, which come last.
  View batons{nullptr, DataType::I8, 1};
  size_t workspaceBytes = 0;
  /// That of the entry which leaves it to the launch, if any does.
  int64_t rowStep = 0;

  int64_t getStep(const Entry &entry, int axis) const {
    return axis == 0 && entry.leastRows > 0 ? rowStep
                                            : entry.workAxes[axis].step;
  }
  /// Along the axes from `first` on, with the tiles that pad a cluster.
  double countTiles(const Entry &entry, int first = 0) const {
    double tiles = 1;
    for (int axis = first; axis < std::ssize(entry.workAxes); ++axis)
      tiles *= static_cast<double>(roundUp(
          ceilDiv(entry.workAxes[axis].extent.get(sizes), getStep(entry, axis)),
          axis == entry.clusterAxis ? entry.clusterSize : 1));
    return tiles;
  }
};

/// A relay's flags hold this only from the passing of a baton to its taking, so
/// a workspace need not be cleared. Nobody can know it, to plant it there.
static uint64_t drawMark() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>()(source);
}

Result<std::shared_ptr<const Dispatcher>>
Dispatcher::load(std::shared_ptr<Backend> backend, Artifact artifact) {
  auto dispatcher = std::make_shared<Dispatcher>();
  dispatcher->backend = std::move(backend);
  dispatcher->artifact = std::move(artifact);
  TILEJIT_ASSIGN(module, dispatcher->backend->load(dispatcher->artifact));
  dispatcher->module = std::move(module);
  dispatcher->artifact.native = {};
  if (dispatcher->artifact.entries.back().batonBytes > 0)
    dispatcher->mark = drawMark();
  return dispatcher;
}

/// The axes of the kernel's own loop, which every entry but the copies' starts
/// with. A split adds one to both entries, and that is never cut.
static std::span<const WorkAxis> getOwnAxes(const Artifact &artifact) {
  std::span<const WorkAxis> axes = artifact.entries.back().workAxes;
  bool isSplit = !artifact.signature.parameters.empty() &&
                 artifact.signature.parameters.back().workspaceSlots > 0;
  return axes.first(axes.size() - (isSplit ? 1 : 0));
}

static std::span<const WorkAxis> getSharedAxes(const Artifact &artifact) {
  std::span<const WorkAxis> axes = getOwnAxes(artifact);
  return axes.first(std::min<size_t>(axes.size(), 2));
}

/// The copy of `source`, with its padding.
static View getPadded(const Parameter &parameter, const View &source) {
  constexpr int64_t kLineAlignBytes = 128;
  int axis = parameter.operandClass.contiguousAxis;
  int last = static_cast<int>(parameter.shape.size()) - 1;
  std::array shape = source.shape;
  shape[axis] =
      roundUp(shape[axis], kLineAlignBytes / getByteWidth(parameter.type));
  std::swap(shape[axis], shape[last]);
  View view =
      View::packed(nullptr, parameter.type, std::span(shape).first(last + 1));
  std::swap(view.shape[axis], view.shape[last]);
  std::swap(view.strides[axis], view.strides[last]);
  return view;
}

static size_t getWorkspaceShare(const View &view) {
  // Unsigned, since other axes may be huge if one is empty.
  uint64_t byteCount = getByteWidth(view.type);
  for (int axis = 0; axis < view.rank; ++axis)
    byteCount *= view.shape[axis];
  return roundUp(static_cast<int64_t>(byteCount), kWorkspaceAlignBytes);
}

Status Dispatcher::bind(Call &call, void *workspace) const {
  const Signature &signature = artifact.signature;
  TILEJIT_ASSIGN(sizes, signature.bind(call.arguments));
  call.sizes = sizes;
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const Parameter &parameter = signature.parameters[index];
    View &view = call.views[index];
    if (parameter.copy) {
      view = getPadded(parameter, call.views[parameter.copy->source]);
      call.sizes[parameter.copy->pitchSize] =
          view.shape[parameter.operandClass.contiguousAxis];
    } else if (parameter.isArgument() && parameter.isView) {
      view = *std::get_if<View>(&call.arguments[index]);
    }
  }
  const Entry &last = artifact.entries.back();
  int64_t workgroups = module->getMostWorkgroups(artifact.entries.size() - 1);
  if (last.leastRows > 0)
    call.rowStep = chooseRowStep(
        last.workAxes[0].extent.get(sizes), call.countTiles(last, 1),
        workgroups > 0 ? workgroups * std::ssize(backend->getQueues())
                       : backend->getDescription().computeUnits / last.spread,
        last.leastRows, last.workAxes[0].step);
  for (const Entry &entry : artifact.entries)
    if (double tiles = call.countTiles(entry); tiles > kMaxWorkTiles)
      return makeError(ErrorCode::Unsupported,
                       "the launch has {:.0f} work tiles, but the limit is {}",
                       tiles, kMaxWorkTiles);
  // Unsigned, since other axes may be huge if one is empty.
  uint64_t workTiles = 1;
  for (const WorkAxis &axis : getOwnAxes(artifact))
    workTiles *= ceilDiv(axis.extent.get(sizes), axis.step);
  call.workTiles = static_cast<int64_t>(workTiles);
  auto place = [&](View &view) {
    view.data = workspace ? static_cast<char *>(workspace) + call.workspaceBytes
                          : nullptr;
    call.workspaceBytes += getWorkspaceShare(view);
  };
  size_t index = call.arguments.size();
  call.copyCount = signature.getCopyCount();
  for (; index < call.arguments.size() + call.copyCount; ++index)
    place(call.views[index]);
  call.copyBytesEach = call.workspaceBytes;
  call.workspaceBytes *= backend->getQueues().size();
  for (; index < signature.parameters.size(); ++index) {
    const Parameter &parameter = signature.parameters[index];
    call.sizes[parameter.shape[0].sizeIndex] =
        call.workTiles * parameter.workspaceSlots;
    std::array<int64_t, kMaxRank> lengths{};
    std::span shape(lengths.data(), parameter.shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = parameter.shape[axis].get(call.sizes);
    place(call.views[index] = View::packed(nullptr, parameter.type, shape));
  }
  // Whatever the step, so that fewer rows never need more.
  if (last.batonBytes > 0) {
    int64_t rows = last.workAxes[0].extent.get(sizes);
    int64_t mostRowTiles =
        roundUp(ceilDiv(rows, last.leastRows > 0 ? last.leastRows
                                                 : last.workAxes[0].step),
                last.clusterSize);
    if (static_cast<double>(mostRowTiles) * call.countTiles(last, 1) >
        static_cast<double>(workgroups))
      call.batons.shape[0] =
          workgroups * last.batonBytes * std::ssize(backend->getQueues());
    place(call.batons);
  }
  return Success();
}

Result<size_t>
Dispatcher::getWorkspaceBytes(std::span<const Argument> arguments) const {
  Call call{arguments};
  TILEJIT_TRY(bind(call, nullptr));
  return call.workspaceBytes;
}

WorkShape Dispatcher::getWorkShape(const Call &call) const {
  std::array<int64_t, 2> lengths{1, 1};
  std::array<int64_t, 2> aligns{1, 1};
  std::span<const WorkAxis> axes = getSharedAxes(artifact);
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    lengths[axis] = axes[axis].extent.get(call.sizes);
    aligns[axis] = call.getStep(artifact.entries.back(), axis);
    // A cut through a cluster would leave a workgroup idle on each side.
    for (const Entry &entry : artifact.entries)
      if (entry.clusterAxis == axis)
        aligns[axis] = std::max(aligns[axis],
                                call.getStep(entry, axis) * entry.clusterSize);
  }
  return {lengths[0], lengths[1], aligns[0], aligns[1]};
}

Result<std::vector<Share>>
Dispatcher::getShares(std::span<const Argument> arguments,
                      const Partition &partition) const {
  Call call{arguments};
  TILEJIT_TRY(bind(call, nullptr));
  Cut cut = Cut::choose(partition, getWorkShape(call));
  std::vector<Share> shares;
  while (shares.size() < backend->getQueues().size())
    shares.push_back(cut.getShare(shares.size()));
  return shares;
}

static uint64_t encodeScalar(DataType type, const Argument &argument) {
  const auto *integer = std::get_if<int64_t>(&argument);
  if (!isFloat(type))
    return *integer;
  uint64_t bits = 0;
  storeElement(type, &bits, 0,
               integer ? static_cast<double>(*integer)
                       : std::get<double>(argument));
  return bits;
}

Status Dispatcher::launchEntry(const Call &call, size_t entryIndex,
                               const Share &share, size_t subDevice,
                               Queue queue) const {
  const Entry &entry = artifact.entries[entryIndex];
  std::array<int64_t, kMaxWorkAxes> firstTiles{};
  std::array<int64_t, kMaxWorkAxes> tileCounts{};
  int64_t workgroups = 1;
  for (int axis = 0; axis < std::ssize(entry.workAxes); ++axis) {
    int64_t step = call.getStep(entry, axis);
    Range range{0, entry.workAxes[axis].extent.get(call.sizes)};
    if (axis < std::ssize(getSharedAxes(artifact)) &&
        entryIndex >= call.copyCount)
      range = axis == 0 ? share.rows : share.columns;
    firstTiles[axis] = range.begin / step;
    tileCounts[axis] = ceilDiv(range.size(), step);
    workgroups *= roundUp(tileCounts[axis],
                          axis == entry.clusterAxis ? entry.clusterSize : 1);
  }
  if (workgroups == 0)
    return Success();

  std::array<uint64_t, kMaxLaunchArguments> values;
  std::array<uint8_t, kMaxLaunchArguments> widths;
  size_t count = 0;
  auto add = [&](uint64_t value, int64_t width) {
    values[count] = value;
    widths[count++] = static_cast<uint8_t>(width);
  };
  for (auto [kind, index, axis] : entry.arguments) {
    switch (kind) {
    case LaunchArgument::Kind::Pointer:
      // An empty view may have any address, but 2D blocks need an aligned one.
      add(call.views[index].isEmpty()
              ? 0
              : reinterpret_cast<uintptr_t>(call.views[index].data),
          sizeof(void *));
      break;
    case LaunchArgument::Kind::Stride:
      add(call.views[index].strides[axis], sizeof(int64_t));
      break;
    case LaunchArgument::Kind::Scalar: {
      DataType type = artifact.signature.parameters[index].type;
      add(encodeScalar(type, call.arguments[index]), getByteWidth(type));
      break;
    }
    case LaunchArgument::Kind::Size:
      add(call.sizes[index], sizeof(int64_t));
      break;
    case LaunchArgument::Kind::FirstTile:
      add(firstTiles[axis], sizeof(int32_t));
      break;
    case LaunchArgument::Kind::TileCount:
      add(tileCounts[axis], sizeof(int32_t));
      break;
    case LaunchArgument::Kind::TensorMap:
      add(0, 0);
      break;
    case LaunchArgument::Kind::Batons:
      add(reinterpret_cast<uintptr_t>(call.batons.data) +
              call.batons.shape[0] / backend->getQueues().size() * subDevice,
          sizeof(void *));
      break;
    case LaunchArgument::Kind::RowStep:
      add(call.rowStep, sizeof(int32_t));
      break;
    case LaunchArgument::Kind::Mark:
      add(mark, sizeof(mark));
      break;
    }
  }
  return module->launch({entryIndex,
                         subDevice,
                         queue,
                         static_cast<uint32_t>(workgroups),
                         {values.data(), count},
                         {widths.data(), count},
                         call.views,
                         static_cast<int>(call.rowStep)});
}

/// Every entry gets the same shares, so a sub-device merges only the partials
/// that it wrote itself, and need not wait for another.
Status Dispatcher::launchShares(Call &call, const Partition &partition,
                                std::span<const Queue> queues) const {
  Cut cut = Cut::choose(partition, getWorkShape(call));
  for (size_t subDevice = 0; subDevice < queues.size(); ++subDevice) {
    if (Share share = cut.getShare(subDevice); !share.isEmpty())
      for (size_t entry = 0; entry < artifact.entries.size(); ++entry)
        TILEJIT_TRY(
            launchEntry(call, entry, share, subDevice, queues[subDevice]));
    for (View &copy :
         std::span(call.views).subspan(call.arguments.size(), call.copyCount))
      copy.data = static_cast<char *>(copy.data) + call.copyBytesEach;
  }
  return Success();
}

Status Dispatcher::launch(std::span<const Argument> arguments,
                          const Partition &partition,
                          const LaunchResources &resources) const {
  std::span<const Queue> own = backend->getQueues();
  std::span<const Queue> queues =
      resources.queues.empty() ? own : resources.queues;
  if (queues.size() != own.size())
    return invalidArgument(
        "the device needs {} queues, one for each sub-device, "
        "but was given {}",
        own.size(), queues.size());
  Call call{arguments};
  TILEJIT_TRY(bind(call, resources.workspace));
  if (call.workTiles == 0)
    return Success();
  for (size_t index = 0; index < arguments.size(); ++index)
    if (const Parameter &parameter = artifact.signature.parameters[index];
        parameter.isView)
      TILEJIT_TRY(checkOperand(parameter, call.views[index]));
  size_t given = resources.workspace ? resources.workspaceBytes : 0;
  if (given < call.workspaceBytes)
    return invalidArgument(
        "the launch needs a workspace of {} bytes, but was given "
        "{}",
        call.workspaceBytes, given);
  if (call.workspaceBytes > 0 &&
      reinterpret_cast<uintptr_t>(resources.workspace) % kBlockAlignBytes != 0)
    return invalidArgument("the workspace is not aligned to {} bytes",
                           kBlockAlignBytes);

  for (size_t index = arguments.size();
       index < arguments.size() + call.copyCount; ++index)
    if (const View &copy = call.views[index];
        !copy.isEmpty() &&
        !artifact.signature.parameters[index].operandClass.holds(copy))
      return makeError(
          ErrorCode::Unsupported,
          "'{}' is too long to realign; prepare it with the plan realign=0",
          artifact.signature
              .parameters[artifact.signature.parameters[index].copy->source]
              .name);

  Status launched = launchShares(call, partition, queues);
  if (own.size() == 1 || !std::ranges::equal(queues, own))
    return launched;
  // The next launch may touch what another sub-device is still writing, even
  // if this one failed partway.
  Status joined = backend->join();
  return launched ? joined : launched;
}
