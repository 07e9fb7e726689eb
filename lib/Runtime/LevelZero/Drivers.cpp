#include "Runtime/LevelZero/Drivers.h"

#include "Runtime/LevelZero/Extensions.h"
#include "Support/SharedLibrary.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <unistd.h>
#include <utility>

namespace tilejit::level_zero {
namespace {

namespace fs = std::filesystem;

/// Replaces the loader's list of drivers. It has no other way to learn of one.
constexpr const char *kDriversVariable = "ZE_ENABLE_ALT_DRIVERS";
constexpr const char *kCpuDriver = "libtilejit_ze_cpu.so";

bool canOpen(const fs::path &node) {
  return access(node.c_str(), R_OK | W_OK) == 0;
}

bool hasIntelGpuNode() {
  // WSL shows every GPU as this one node, and does not name the vendor.
  if (canOpen("/dev/dxg"))
    return true;
  std::error_code error;
  for (fs::directory_iterator node("/dev/dri", error), end;
       !error && node != end; node.increment(error)) {
    const std::string name = node->path().filename();
    std::string vendor;
    std::ifstream("/sys/class/drm/" + name + "/device/vendor") >> vendor;
    if (name.starts_with("renderD") && vendor == "0x8086" &&
        canOpen(node->path()))
      return true;
  }
  return false;
}

/// Asking the loader would be surer, but it reads its list of drivers once.
bool hasUsableIntelGpu() {
  return hasIntelGpuNode() &&
         (SharedLibrary::open("libze_intel_gpu.so.1") ||
          SharedLibrary::open("libze_intel_gpu_legacy1.so.1"));
}

/// Empty if there is none.
fs::path findCpuDriver() {
  const fs::path folder = findOwnFile().parent_path();
  std::error_code error;
  for (const fs::path &place : {folder, folder.parent_path() / "lib"})
    if (place.is_absolute() && fs::exists(place / kCpuDriver, error))
      return place / kCpuDriver;
  return {};
}

struct DriverChoice {
  /// Empty to leave the choice to the loader.
  fs::path library;
  /// What to tell the user if no driver starts.
  std::string advice;
};

DriverChoice chooseDriver() {
  if (const char *chosen = std::getenv(kDriversVariable))
    return {.advice =
                fmt::format("{} is set to '{}'", kDriversVariable, chosen)};
  if (hasUsableIntelGpu())
    return {.advice =
                fmt::format("Intel's driver may not support this GPU; for the "
                            "CPU device, set {} to the path of {}",
                            kDriversVariable, kCpuDriver)};
  fs::path library = findCpuDriver();
  if (library.empty())
    return {.advice = fmt::format(
                "there is no Intel GPU with a driver, and no {} beside {}",
                kCpuDriver, findOwnFile().string())};
  return {std::move(library),
          "there is no Intel GPU with a driver, and the CPU device needs "
          "Intel's OpenCL CPU runtime: "
          "pip install intel-opencl-rt intel-cmplr-lib-rt, and set "
          "TILEJIT_OPENCL_RUNTIME to the "
          "path of libintelocl.so; in a checkout, run scripts/install-deps.sh. "
          "The device 'reference' needs nothing"};
}

Result<std::vector<ze_driver_handle_t>> initialize() {
  if (api().zeInitDrivers) {
    ze_init_driver_type_desc_t kinds = {
        .stype = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
        .flags = ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    auto drivers = enumerate<ze_driver_handle_t>([&](auto... query) {
      return TILEJIT_ZE(zeInitDrivers, query..., &kinds);
    });
    // A new loader over an old driver has the call, but finds nothing by it.
    if (drivers && !drivers->empty())
      return drivers;
  }
  // No flags: those of the first call bind the whole process.
  TILEJIT_TRY(TILEJIT_ZE(zeInit, 0));
  return enumerate<ze_driver_handle_t>(
      [](auto... query) { return TILEJIT_ZE(zeDriverGet, query...); });
}

/// Shows the loader a driver for as long as it lives.
class ScopedDriver {
public:
  explicit ScopedDriver(const fs::path &library)
      : isSet(!library.empty() &&
              setenv(kDriversVariable, library.c_str(), 0) == 0) {}
  ScopedDriver(const ScopedDriver &) = delete;
  ScopedDriver &operator=(const ScopedDriver &) = delete;
  ~ScopedDriver() {
    if (isSet)
      unsetenv(kDriversVariable);
  }

private:
  bool isSet;
};

} // namespace

Result<std::vector<ze_driver_handle_t>> startDrivers() {
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  static DriverChoice choice = chooseDriver();
  // Only the first start reads the variable, so only that one sets it.
  const ScopedDriver driver(std::exchange(choice.library, {}));
  TILEJIT_TRY(loadApi());
  auto drivers = initialize();
  if (!drivers)
    return makeError(ErrorCode::Unavailable,
                     "no Level Zero driver starts ({}): {}",
                     drivers.error().message, choice.advice);
  describeErrorsWith(*drivers);
  return drivers;
}

std::optional<std::string> readDriverVersion(ze_driver_handle_t driver) {
  ze_api_version_t version{};
  ze_driver_properties_t properties = {ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  if (!TILEJIT_ZE(zeDriverGetApiVersion, driver, &version) ||
      !TILEJIT_ZE(zeDriverGetProperties, driver, &properties))
    return std::nullopt;
  const uint32_t build = properties.driverVersion;
  return fmt::format("Level Zero {}.{}, build {}", ZE_MAJOR_VERSION(version),
                     ZE_MINOR_VERSION(version),
                     build > kDriverVersionBase ? build - kDriverVersionBase
                                                : build);
}

} // namespace tilejit::level_zero
