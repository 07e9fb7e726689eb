// Compiling, preparing and launching a kernel written in the tile dialect.

#ifndef TILEJIT_KERNEL_H
#define TILEJIT_KERNEL_H

#include "tilejit/Device.h"
#include "tilejit/View.h"

#include <map>
#include <optional>

namespace tilejit {

struct Artifact;
class Dispatcher;
// Partition.h defines this.
struct Share;

/// The rows, columns and depth of one step of a matrix product.
struct TileShape {
  int m = 0;
  int n = 0;
  int k = 0;
  bool operator==(const TileShape &) const = default;
};

/// Parses `MxNxK`.
TILEJIT_API Result<TileShape> parseTileShape(std::string_view text);

/// Choices to take from the planner. It makes those left empty.
struct PlanOptions {
  std::optional<TileShape> tile;
  /// How many workgroups share the reduction loop of a work tile.
  std::optional<int> splits;
  /// How many subgroups of a workgroup compute.
  std::optional<int> subgroups;
  /// How many steps of the reduction loop shared memory holds; on Xe, how many
  /// the cache does.
  std::optional<int> stages;
  /// How many neighbouring workgroups share their loads: 1 or 2. It stays 1
  /// unless a copy engine loads an operand that neighbours have in common.
  std::optional<int> clusterSize;
  /// The axis of the work-tile loop along which they are neighbours.
  std::optional<int> clusterAxis;
  /// How many rows of work tiles are walked together, column by column.
  std::optional<int> groupRows;
  /// How many rows of work tiles ahead a workgroup warms the cache; 0 for none.
  std::optional<int> lookahead;
  /// Over how many compute units a workgroup is spread: up to 8, and a divisor
  /// of its subgroups. It stays 1 except on sm_90a, in kernels with no product.
  std::optional<int> spread;
  /// The fewest positions in a split of a paged loop, but for the last.
  std::optional<int> leastSplit;
  /// Up to this many, a split also takes a quarter of all the positions.
  std::optional<int> longSplit;
  /// How many steps of a ring are brought into the cache while the kernel
  /// before still runs.
  std::optional<int> headStart;
  /// 1 to copy a product's unaligned operands to the workspace first, where a
  /// copy engine or 2D blocks can load them; else 0.
  std::optional<int> realign;
  /// Workgroups share out the last, partly empty wave of tiles where that saves
  /// this many steps; 0 for never. It changes no bit, and needs a copy engine.
  std::optional<int> relay;
  /// 1 to merge the splits within their launch, else 0. It changes no bit, and
  /// stays 0 except on sm_90a, for a product with 2 to 8 splits.
  std::optional<int> pool;
  /// Each launch chooses its tiles' height, a multiple of 8 from this up to the
  /// tile shape's M, so as to fill its waves; 0 for always M. It changes no
  /// bit, and stays 0 unless the kernel treats all rows alike and needs no
  /// merge launch.
  std::optional<int> leastRows;
  /// Tile lengths outside a matrix product, by their parameters' names.
  std::map<std::string, int64_t> lengths;
};

/// Parses a plan as Kernel::getPlan prints it, or any part of one, such as
/// `tile=128x256x64 stages=4`.
TILEJIT_API Result<PlanOptions> parsePlanOptions(std::string_view text);

/// A file with a `tile.kernel`, and values for its parameters. If it has
/// several, which may share functions, the parameter `kernel` names one.
struct KernelSource {
  std::string text;
  /// What messages call the text.
  std::string fileName = "kernel.mlir";
  /// Such as {"T", "bf16"} or {"BM", "64"}. A type parameter that is not here
  /// is read from the arguments.
  std::map<std::string, std::string> parameters;
  /// If set, bundles are searched for this name instead of the text, which may
  /// then be empty. A kernel is bundled under it, or else under its own.
  std::string name;
};

/// What a kernel expects of one argument.
struct ArgumentInfo {
  std::string name;
  bool isView = false;
  bool isRead = false;
  bool isWritten = false;
  DataType type = DataType::F32;
  /// -1 where nothing decides a length yet.
  std::vector<int64_t> shape;
};

/// The arguments of a kernel, as far as its parameters and the `known` ones
/// decide them; for allocating its results. `known` has an entry for each
/// argument, or none.
TILEJIT_API Result<std::vector<ArgumentInfo>>
describeArguments(const KernelSource &source,
                  std::span<const std::optional<Argument>> known = {});

/// A module for a target, and what the compiler had to say about it.
struct Module {
  /// SPIR-V words or PTX text.
  std::string code;
  /// What the driver's compiler must be given with it, if anything.
  std::string buildFlags;
  std::string plan;
  /// Fast paths taken and missed, each with its source line.
  std::vector<std::string> remarks;
  /// From `compile`: why the planner chose the plan, and its nearest rivals.
  std::vector<std::string> reasons;
  /// From `compile`: all that Bundle::add needs.
  std::shared_ptr<const Artifact> artifact;
};

/// Compiles with no device present. `arguments` are examples, as for
/// Kernel::prepare. With none, views are taken to be large, row-major and
/// 64-byte aligned.
TILEJIT_API Result<Module> compile(const KernelSource &source,
                                   const DeviceDescription &device,
                                   std::span<const Argument> arguments = {},
                                   const PlanOptions &options = {});

/// The SPIR-V assembly text of a module's words.
TILEJIT_API Result<std::string> disassembleSpirv(std::string_view code);

/// What a launch borrows from its caller.
struct LaunchResources {
  /// One for each sub-device, or one for an undivided device. Empty means the
  /// device's own queues, where a launch runs after the whole of the one
  /// before. A caller who passes its own queues orders them with each other
  /// itself.
  std::span<const Queue> queues;
  /// Device memory aligned to 64 bytes, of any content, which no other launch
  /// in flight uses.
  void *workspace = nullptr;
  size_t workspaceBytes = 0;
};

/// A kernel loaded on a device. Any thread may launch it. It must outlive its
/// launches.
class TILEJIT_API Kernel {
public:
  /// Plans for the sizes of `arguments`, compiles unless a bundle or a cache
  /// has that kernel, and loads it. Threads that want one kernel compile it
  /// once. Their memory is not touched, except as Tuning.h says, and a null
  /// pointer counts as aligned. The kernel serves operands of any size that
  /// have the same types and contiguous axes and are no less aligned.
  static Result<Kernel> prepare(const Device &device,
                                const KernelSource &source,
                                std::span<const Argument> arguments,
                                const PlanOptions &options = {});

  Result<size_t> getWorkspaceBytes(std::span<const Argument> arguments) const;

  /// Enqueues the kernel. Never compiles, allocates or waits.
  Status launch(std::span<const Argument> arguments,
                const LaunchResources &resources = {}) const;

  /// For small programs: allocates the workspace, launches and waits.
  Status run(std::span<const Argument> arguments) const;

  /// The same loaded kernel, shared among the sub-devices in another way. Its
  /// results have the same bits.
  Result<Kernel> withPartition(const PartitionOptions &options) const;
  /// What a launch would give to each of the device's queues.
  Result<std::vector<Share>>
  getShares(std::span<const Argument> arguments) const;

  /// Whether it may write to that argument.
  bool writes(size_t argument) const;
  const Module &getModule() const;
  const std::string &getPlan() const { return getModule().plan; }

private:
  Kernel(Device device, std::shared_ptr<const Dispatcher> dispatcher);
  Device device;
  std::shared_ptr<const Dispatcher> dispatcher;
};

} // namespace tilejit

#endif // TILEJIT_KERNEL_H
