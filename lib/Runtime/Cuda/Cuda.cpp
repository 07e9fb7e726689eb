#include "Runtime/Cuda/Cuda.h"

#include "Runtime/Cuda/Module.h"

#include <charconv>

using namespace tilejit;
using namespace tilejit::cuda;

namespace {

class CudaBackend final : public Backend {
public:
  CudaBackend(DeviceDescription description, Handle context,
              std::optional<int> retainedDevice)
      : description(std::move(description)), context(context),
        retainedDevice(retainedDevice) {}

  ~CudaBackend() override {
    if (stream) {
      ContextScope scope(context);
      api().cuStreamDestroy(stream);
    }
    if (retainedDevice)
      api().cuDevicePrimaryCtxRelease(*retainedDevice);
  }

  Status createStream() {
    ContextScope scope(context);
    return TILEJIT_CU(cuStreamCreate, &stream, kStreamNonBlocking);
  }

  const DeviceDescription &getDescription() const override {
    return description;
  }
  std::span<const Queue> getQueues() const override { return {&stream, 1}; }

  Status synchronize() override {
    ContextScope scope(context);
    return TILEJIT_CU(cuStreamSynchronize, stream);
  }

  Result<std::unique_ptr<LoadedModule>>
  load(const Artifact &artifact) override {
    return loadModule(context, *this, artifact);
  }

  Result<void *> allocate(size_t byteCount) override {
    ContextScope scope(context);
    void *memory = nullptr;
    if (Status status = TILEJIT_CU(cuMemAlloc, &memory, byteCount); !status)
      return makeError(status.error().code, "cannot allocate {} bytes: {}",
                       byteCount, status.error().message);
    return memory;
  }

  void free(void *memory) override {
    ContextScope scope(context);
    api().cuStreamSynchronize(stream);
    api().cuMemFree(memory);
  }

  Status copy(void *destination, const void *source,
              size_t byteCount) override {
    ContextScope scope(context);
    TILEJIT_TRY(
        TILEJIT_CU(cuMemcpyAsync, destination, source, byteCount, stream));
    return synchronize();
  }

private:
  DeviceDescription description;
  Handle context;
  std::optional<int> retainedDevice;
  Handle stream = nullptr;
};

} // namespace

static Result<DeviceDescription> describe(int device) {
  auto read = [&](Attribute attribute) -> Result<int> {
    int value = 0;
    TILEJIT_TRY(TILEJIT_CU(cuDeviceGetAttribute, &value, attribute, device));
    return value;
  };
  std::array<char, 256> name{};
  TILEJIT_TRY(
      TILEJIT_CU(cuDeviceGetName, name.data(), name.size() - 1, device));
  TILEJIT_ASSIGN(major, read(Attribute::ComputeCapabilityMajor));
  TILEJIT_ASSIGN(minor, read(Attribute::ComputeCapabilityMinor));
  if (major < 8)
    return makeError(
        ErrorCode::Unavailable,
        "cuda:{} ({}) has compute capability {}.{}, but 8.0 is needed", device,
        name.data(), major, minor);
  // Code for sm_90a runs on exactly that generation.
  DeviceDescription description =
      describeTarget(major == 9 && minor == 0 ? Target::Sm90a : Target::Sm80);
  TILEJIT_ASSIGN(units, read(Attribute::MultiprocessorCount));
  TILEJIT_ASSIGN(threads, read(Attribute::MaxThreadsPerBlock));
  TILEJIT_ASSIGN(sharedBytes, read(Attribute::MaxSharedMemoryPerBlockOptin));
  description.id = fmt::format("cuda:{}", device);
  description.name = name.data();
  description.computeUnits = description.wholeComputeUnits = units;
  description.maxWorkgroupSize = threads;
  description.sharedBytes = sharedBytes;
  return description;
}

static Result<int> countDevices() {
  TILEJIT_TRY(start());
  int count = 0;
  TILEJIT_TRY(TILEJIT_CU(cuDeviceGetCount, &count));
  return count;
}

Result<std::vector<DeviceDescription>> cuda::listDevices() {
  TILEJIT_ASSIGN(count, countDevices());
  std::vector<DeviceDescription> devices;
  Error missing{ErrorCode::Unavailable, "the CUDA driver has no devices"};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    TILEJIT_TRY(TILEJIT_CU(cuDeviceGet, &device, ordinal));
    if (Result<DeviceDescription> description = describe(device))
      devices.push_back(*description);
    else
      missing = description.error();
  }
  if (devices.empty())
    return missing;
  return devices;
}

static Result<std::shared_ptr<Backend>>
makeBackend(const DeviceDescription &description, Handle context,
            std::optional<int> retainedDevice) {
  auto backend =
      std::make_shared<CudaBackend>(description, context, retainedDevice);
  TILEJIT_TRY(backend->createStream());
  return backend;
}

Result<std::shared_ptr<Backend>> cuda::open(std::string_view id) {
  std::string_view number = id.substr(id.find(':') + 1);
  unsigned ordinal = 0;
  auto [end, status] = std::from_chars(number.begin(), number.end(), ordinal);
  std::string_view rest(end, number.end());
  if (status != std::errc() || (!rest.empty() && rest != "/sm_80"))
    return invalidArgument(
        "expected a device such as cuda:0 or cuda:0/sm_80, but "
        "found '{}'",
        id);
  TILEJIT_ASSIGN(count, countDevices());
  if (ordinal >= static_cast<unsigned>(count))
    return makeError(ErrorCode::Unavailable,
                     "there is no {}: CUDA has {} devices", id, count);
  int device = 0;
  TILEJIT_TRY(TILEJIT_CU(cuDeviceGet, &device, static_cast<int>(ordinal)));
  TILEJIT_ASSIGN(description, describe(device));
  description.id = id;
  if (!rest.empty())
    description.target = Target::Sm80;
  Handle context = nullptr;
  TILEJIT_TRY(TILEJIT_CU(cuDevicePrimaryCtxRetain, &context, device));
  return makeBackend(description, context, device);
}

Result<std::shared_ptr<Backend>> cuda::adopt(void *context) {
  if (!context)
    return invalidArgument("the CUDA context is null");
  TILEJIT_TRY(start());
  ContextScope scope(context);
  int device = 0;
  TILEJIT_TRY(TILEJIT_CU(cuCtxGetDevice, &device));
  TILEJIT_ASSIGN(description, describe(device));
  return makeBackend(description, context, std::nullopt);
}
