#include "Runtime/Cuda/Module.h"

#include "Support/Arithmetic.h"

#include <algorithm>
#include <bit>

using namespace tilejit;
using namespace tilejit::cuda;

namespace {

class CudaModule final : public LoadedModule {
public:
  CudaModule(Handle context, Backend &backend, const Artifact &artifact)
      : context(context), backend(backend), artifact(artifact) {}
  ~CudaModule() override;
  Status load();
  Status launch(const Launch &launch) const override;
  int64_t getMostWorkgroups(size_t entry) const override {
    return artifact.entries[entry].waves == 0 ? 0
                                              : functions[entry].mostWorkgroups;
  }

private:
  struct Function {
    Handle handle = nullptr;
    /// On any one sub-device, since they are equal.
    unsigned mostWorkgroups = ~0U;
  };

  Result<Function> loadFunction(const Entry &entry);
  Status encode(EncodedTensorMap &encoded, const TensorMap &map,
                View view) const;

  Handle context;
  Backend &backend;
  const Artifact &artifact;
  Handle library = nullptr;
  Handle module = nullptr;
  /// The driver may assemble again, for another context, while the library
  /// lives.
  std::array<char, 4096> log{};
  std::array<int, 2> options{kJitErrorLogBuffer, kJitErrorLogBufferSizeBytes};
  std::array<void *, 2> values{log.data(),
                               std::bit_cast<void *>(log.size() - 1)};
  std::vector<Function> functions;
  /// A tensor map cannot be empty, so that of an empty view has one element
  /// here: a zero to read, and after it a place to write.
  char *standIn = nullptr;
};

constexpr size_t kStandInBytes = 16;

} // namespace

static LaunchConfig configure(const Entry &entry, unsigned workgroups) {
  return {{workgroups * entry.spread, 1, 1},
          {static_cast<unsigned>(entry.workgroupSize / entry.spread), 1, 1},
          static_cast<unsigned>(entry.sharedBytes)};
}

static int countUnits(const DeviceDescription &device) {
  return device.subDevices.empty() ? device.computeUnits
                                   : device.subDevices[0].computeUnits;
}

/// Large clusters need the spare room, or some would find no place.
static bool mayPad(const Entry &entry) {
  return entry.startsEarly && !entry.tensorMaps.empty() &&
         entry.clusterSize <= 2;
}

/// A launch that starts early fills the first SMs that fall idle, and may leave
/// the others with nothing. With this much, no SM takes more than its share. A
/// share of one would leave no room for the next launch.
static unsigned padShared(const Entry &entry, unsigned workgroups,
                          const DeviceDescription &device) {
  constexpr int64_t kReservedBytes = 1024; // By the driver, for each workgroup.
  constexpr int64_t kGrainBytes = 256;
  int64_t share = ceilDiv(int64_t{workgroups}, int64_t{countUnits(device)});
  if (!mayPad(entry) || share < 2)
    return entry.sharedBytes;
  return std::max<int64_t>(entry.sharedBytes,
                           (device.sharedBytes + kReservedBytes) / (share + 1) -
                               kReservedBytes + kGrainBytes);
}

CudaModule::~CudaModule() {
  ContextScope scope(context);
  OutsideCapture outside;
  (void)backend.synchronize();
  if (library)
    api().cuLibraryUnload(library);
  if (standIn)
    backend.free(standIn);
}

Result<CudaModule::Function> CudaModule::loadFunction(const Entry &entry) {
  Function function;
  TILEJIT_TRY(TILEJIT_CU(cuModuleGetFunction, &function.handle, module,
                         entry.name.c_str()));
  TILEJIT_TRY(TILEJIT_CU(
      cuFuncSetAttribute, function.handle, kFunctionMaxDynamicSharedSizeBytes,
      static_cast<int>(mayPad(entry) ? std::max<int64_t>(
                                           entry.sharedBytes,
                                           backend.getDescription().sharedBytes)
                                     : entry.sharedBytes)));
  if (!entry.tensorMaps.empty() && !standIn) {
    std::array<char, 2 * kStandInBytes> zeros{};
    TILEJIT_ASSIGN(memory, backend.allocate(zeros.size()));
    standIn = static_cast<char *>(memory);
    TILEJIT_TRY(backend.copy(standIn, zeros.data(), zeros.size()));
  }
  if (entry.waves == 0)
    return function;

  int units = countUnits(backend.getDescription());
  int perUnit = 0;
  TILEJIT_TRY(TILEJIT_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &perUnit,
                         function.handle, entry.workgroupSize,
                         entry.sharedBytes));
  int clusters = perUnit * units / entry.clusterSize;
  if (entry.clusterSize > 1) {
    // Only some SMs may share a cluster. The driver counts for the whole card.
    int onCard = 0;
    LaunchConfig config = configure(entry, entry.clusterSize);
    TILEJIT_TRY(TILEJIT_CU(cuOccupancyMaxActiveClusters, &onCard,
                           function.handle, &config));
    clusters = std::min(clusters, onCard);
  }
  function.mostWorkgroups =
      std::max(clusters, 1) * entry.clusterSize * entry.waves;
  return function;
}

/// The driver assembles libraries side by side, but modules one at a time. It
/// caches what it assembles. Its linker would give us that code, but
/// makes it relocatable, which takes more registers and ignores `setmaxnreg`.
Status CudaModule::load() {
  ContextScope scope(context);
  OutsideCapture outside;
  Status loaded = TILEJIT_CU(
      cuLibraryLoadData, &library, artifact.module.code.c_str(), options.data(),
      values.data(), options.size(), nullptr, nullptr, 0);
  if (loaded)
    loaded = TILEJIT_CU(cuLibraryGetModule, &module, library);
  if (!loaded)
    return makeError(loaded.error().code, "{}\n{}", loaded.error().message,
                     log.data());
  for (const Entry &entry : artifact.entries) {
    TILEJIT_ASSIGN(function, loadFunction(entry));
    functions.push_back(function);
  }
  return Success();
}

Status CudaModule::encode(EncodedTensorMap &encoded, const TensorMap &map,
                          View view) const {
  const Parameter &parameter = artifact.signature.parameters[map.parameter];
  if (view.isEmpty()) {
    view.data = standIn + (parameter.isWritten ? kStandInBytes : 0);
    view.shape.fill(1);
  }
  int64_t width = getByteWidth(view.type);
  int contiguous = parameter.operandClass.contiguousAxis;
  std::array<uint64_t, kMaxRank> lengths{
      static_cast<uint64_t>(view.shape[contiguous])};
  std::array<uint64_t, kMaxRank> pitchBytes{};
  for (int axis = view.rank - 1, place = 1; axis >= 0; --axis) {
    if (axis == contiguous)
      continue;
    // An axis of one element may have any stride, but the driver checks it.
    pitchBytes[place - 1] =
        view.shape[axis] == 1 ? kMaxAlignBytes : view.strides[axis] * width;
    lengths[place++] = view.shape[axis];
  }
  std::array<uint32_t, kMaxRank> ones{1, 1, 1, 1, 1, 1};
  std::array<uint32_t, kMaxRank> box = ones;
  box[0] = map.width;
  box[1] = map.lines;
  // The unsigned types of 1, 2 and 4 bytes are 0 to 2, and that of 8 is 4. The
  // swizzles of 32, 64 and 128 bytes are 1 to 3.
  int type = static_cast<int>(width / 2);
  auto lineBytes = static_cast<unsigned>(map.width * width);
  int swizzle = lineBytes > 128 ? 0 : std::countr_zero(lineBytes / 16);
  return TILEJIT_CU(
      cuTensorMapEncodeTiled, &encoded, type, view.rank, view.data,
      lengths.data(), pitchBytes.data(), box.data(), ones.data(),
      /*interleave=*/0, swizzle, kTensorMapL2Promotion256B, /*oobFill=*/0);
}

Status CudaModule::launch(const Launch &launch) const {
  const Entry &entry = artifact.entries[launch.entry];
  const Function &function = functions[launch.entry];
  if (int64_t blocks = int64_t{launch.workgroups} * entry.spread;
      blocks > INT32_MAX)
    return makeError(ErrorCode::Unsupported,
                     "the launch needs {} blocks, but CUDA allows {}", blocks,
                     INT32_MAX);
  ContextScope scope(context);
  std::array<EncodedTensorMap, kMaxTensorMaps> maps;
  std::array<const void *, kMaxLaunchArguments> addresses;
  for (size_t place = 0; place < entry.arguments.size(); ++place) {
    const LaunchArgument &argument = entry.arguments[place];
    addresses[place] = &launch.values[place];
    if (argument.kind != LaunchArgument::Kind::TensorMap)
      continue;
    TensorMap map = entry.tensorMaps[argument.index];
    const View &view = launch.views[map.parameter];
    if (map.lines == TensorMap::kRemainder && launch.rowStep > 0)
      map.lines = static_cast<int>(view.shape[std::max(view.rank - 2, 0)] %
                                   launch.rowStep);
    if (map.lines == TensorMap::kRowStep)
      map.lines = launch.rowStep;
    TILEJIT_TRY(encode(maps[argument.index], map, view));
    addresses[place] = &maps[argument.index];
  }
  LaunchAttribute early{kLaunchProgrammaticStreamSerialization, {1}};
  unsigned workgroups = std::min(launch.workgroups, function.mostWorkgroups);
  LaunchConfig config = configure(entry, workgroups);
  config.sharedBytes = padShared(entry, workgroups, backend.getDescription());
  config.stream = launch.queue;
  config.attributes = &early;
  config.attributeCount = entry.startsEarly ? 1 : 0;
  return TILEJIT_CU(cuLaunchKernelEx, &config, function.handle,
                    addresses.data(), nullptr);
}

Result<std::unique_ptr<LoadedModule>>
cuda::loadModule(Handle context, Backend &backend, const Artifact &artifact) {
  auto module = std::make_unique<CudaModule>(context, backend, artifact);
  TILEJIT_TRY(module->load());
  return module;
}
