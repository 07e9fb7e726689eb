#include "Runtime/Cuda/Cuda.h"

#include "Runtime/Cuda/Description.h"
#include "Runtime/Cuda/Module.h"
#include "Runtime/Cuda/Streams.h"

#include <charconv>

using namespace tilejit;
using namespace tilejit::cuda;

namespace {

/// A context, and whatever must be done to let go of it.
using Context = std::shared_ptr<void>;

class CudaBackend final : public Backend {
public:
  CudaBackend(DeviceDescription description, Context held)
      : description(std::move(description)), context(std::move(held)),
        streams(context.get()) {}

  static Result<std::shared_ptr<Backend>>
  create(DeviceDescription description, Context context, int device,
         std::span<const SmResource> partitions) {
    auto backend = std::make_shared<CudaBackend>(std::move(description),
                                                 std::move(context));
    TILEJIT_TRY(backend->streams.create(device, partitions));
    return backend;
  }

  const DeviceDescription &getDescription() const override {
    return description;
  }
  std::span<const Queue> getQueues() const override { return streams.get(); }
  Status synchronize() override { return streams.synchronize(); }
  Status join() override { return streams.join(); }

  Result<std::unique_ptr<LoadedModule>>
  load(const Artifact &artifact) override {
    return loadModule(context.get(), *this, artifact);
  }

  Result<void *> allocate(size_t byteCount) override {
    ContextScope scope(context.get());
    void *memory = nullptr;
    if (Status status = TILEJIT_CU(cuMemAlloc, &memory, byteCount); !status)
      return makeError(status.error().code, "cannot allocate {} bytes: {}",
                       byteCount, status.error().message);
    return memory;
  }

  void free(void *memory) override {
    ContextScope scope(context.get());
    (void)synchronize();
    api().cuMemFree(memory);
  }

  Status copy(void *destination, const void *source,
              size_t byteCount) override {
    ContextScope scope(context.get());
    if (streams.get().size() > 1)
      TILEJIT_TRY(synchronize());
    TILEJIT_TRY(TILEJIT_CU(cuMemcpyAsync, destination, source, byteCount,
                           streams.get().front()));
    return synchronize();
  }

private:
  DeviceDescription description;
  Context context;
  Streams streams;
};

/// The parts of `cuda:0@2.1/sm_80`.
struct Address {
  unsigned ordinal = 0;
  std::optional<unsigned> partitionCount;
  std::optional<unsigned> partition;
  /// With its slash, or empty.
  std::string_view targetSuffix;
};

} // namespace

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

static Result<Address> parseId(std::string_view id) {
  std::string_view rest = id;
  auto takeNumber = [&](std::string_view mark) -> std::optional<unsigned> {
    if (!rest.starts_with(mark))
      return std::nullopt;
    unsigned number = 0;
    auto [end, status] =
        std::from_chars(rest.begin() + mark.size(), rest.end(), number);
    if (status != std::errc())
      return std::nullopt;
    rest = {end, rest.end()};
    return number;
  };
  std::optional<unsigned> ordinal = takeNumber("cuda:");
  std::optional<unsigned> count = takeNumber("@");
  std::optional<unsigned> partition = count ? takeNumber(".") : std::nullopt;
  if (!ordinal || count == 0U || (!rest.empty() && rest != "/sm_80"))
    return invalidArgument("expected a device such as cuda:0, cuda:0@2, "
                           "cuda:0@2.1 or cuda:0/sm_80, but found '{}'",
                           id);
  if (partition && *partition >= *count)
    return invalidArgument("there is no {}: the last partition is {}", id,
                           *count - 1);
  return Address{*ordinal, count, partition, rest};
}

/// Narrows `card` to the partitions that the address names, and gives them.
static Result<std::vector<SmResource>>
divide(DeviceDescription &card, int device, const Address &address) {
  if (!address.partitionCount)
    return std::vector<SmResource>();
  TILEJIT_ASSIGN(partitions, partitionSms(device, *address.partitionCount));
  std::vector<DeviceDescription> parts(partitions.size(), card);
  card.computeUnits = 0;
  for (int number = 0; number < std::ssize(parts); ++number) {
    DeviceDescription &part = parts[number];
    part.id = fmt::format("cuda:{}@{}.{}{}", address.ordinal, parts.size(),
                          number, address.targetSuffix);
    part.number = number;
    part.computeUnits = static_cast<int>(partitions[number].smCount);
    card.computeUnits += part.computeUnits;
  }
  if (address.partition) {
    card = parts[*address.partition];
    return std::vector{partitions[*address.partition]};
  }
  if (parts.size() > 1)
    card.subDevices = std::move(parts);
  return std::move(partitions);
}

Result<std::shared_ptr<Backend>> cuda::open(std::string_view id) {
  TILEJIT_ASSIGN(address, parseId(id));
  TILEJIT_ASSIGN(count, countDevices());
  if (address.ordinal >= static_cast<unsigned>(count))
    return makeError(ErrorCode::Unavailable,
                     "there is no {}: CUDA has {} devices", id, count);
  int device = 0;
  TILEJIT_TRY(
      TILEJIT_CU(cuDeviceGet, &device, static_cast<int>(address.ordinal)));
  TILEJIT_ASSIGN(description, describe(device));
  description.id = id;
  if (!address.targetSuffix.empty())
    description.target = Target::Sm80;
  Handle primary = nullptr;
  TILEJIT_TRY(TILEJIT_CU(cuDevicePrimaryCtxRetain, &primary, device));
  Context context(
      primary, [device](Handle) { api().cuDevicePrimaryCtxRelease(device); });
  TILEJIT_ASSIGN(partitions, divide(description, device, address));
  return CudaBackend::create(description, context, device, partitions);
}

Result<std::shared_ptr<Backend>> cuda::adopt(void *context) {
  if (!context)
    return invalidArgument("the CUDA context is null");
  TILEJIT_TRY(start());
  ContextScope scope(context);
  int device = 0;
  TILEJIT_TRY(TILEJIT_CU(cuCtxGetDevice, &device));
  TILEJIT_ASSIGN(description, describe(device));
  return CudaBackend::create(description, Context(context, [](Handle) {}),
                             device, {});
}
