#include "Runtime/LevelZero/Api.h"

#include "Support/SharedLibrary.h"

#include <map>
#include <mutex>

namespace tilejit::level_zero {
namespace {

Result<Api> findFunctions() {
  auto loader = SharedLibrary::open("libze_loader.so.1");
  if (!loader)
    return makeError(ErrorCode::Unavailable,
                     "{}; install the Level Zero loader (libze1 on Debian)",
                     loader.error().message);
  Api functions;
#define TILEJIT_REQUIRE(name) TILEJIT_TRY(loader->find(#name, functions.name));
#define TILEJIT_LOOK_FOR(name) (void)loader->find(#name, functions.name);
  TILEJIT_ZE_FUNCTIONS(TILEJIT_REQUIRE)
  TILEJIT_ZE_NEWER_FUNCTIONS(TILEJIT_LOOK_FOR)
#undef TILEJIT_LOOK_FOR
#undef TILEJIT_REQUIRE
  return functions;
}

const Result<Api> &getFunctions() {
  // Never destroyed: the host may release its devices during exit.
  static const auto *functions = new Result<Api>(findFunctions());
  return *functions;
}

std::string getName(ze_result_t result) {
  switch (result) {
#define TILEJIT_NAME(name)                                                     \
  case ZE_RESULT_ERROR_##name:                                                 \
    return "ZE_RESULT_ERROR_" #name;
    TILEJIT_NAME(DEPENDENCY_UNAVAILABLE)
    TILEJIT_NAME(DEVICE_LOST)
    TILEJIT_NAME(DEVICE_REQUIRES_RESET)
    TILEJIT_NAME(INSUFFICIENT_PERMISSIONS)
    TILEJIT_NAME(INVALID_ARGUMENT)
    TILEJIT_NAME(INVALID_COMMAND_LIST_TYPE)
    TILEJIT_NAME(INVALID_ENUMERATION)
    TILEJIT_NAME(INVALID_GLOBAL_WIDTH_DIMENSION)
    TILEJIT_NAME(INVALID_GROUP_SIZE_DIMENSION)
    TILEJIT_NAME(INVALID_KERNEL_ARGUMENT_INDEX)
    TILEJIT_NAME(INVALID_KERNEL_ARGUMENT_SIZE)
    TILEJIT_NAME(INVALID_KERNEL_NAME)
    TILEJIT_NAME(INVALID_MODULE_UNLINKED)
    TILEJIT_NAME(INVALID_NATIVE_BINARY)
    TILEJIT_NAME(INVALID_NULL_HANDLE)
    TILEJIT_NAME(INVALID_NULL_POINTER)
    TILEJIT_NAME(INVALID_SIZE)
    TILEJIT_NAME(MODULE_BUILD_FAILURE)
    TILEJIT_NAME(MODULE_LINK_FAILURE)
    TILEJIT_NAME(OUT_OF_DEVICE_MEMORY)
    TILEJIT_NAME(OUT_OF_HOST_MEMORY)
    TILEJIT_NAME(UNINITIALIZED)
    TILEJIT_NAME(UNKNOWN)
    TILEJIT_NAME(UNSUPPORTED_ENUMERATION)
    TILEJIT_NAME(UNSUPPORTED_FEATURE)
    TILEJIT_NAME(UNSUPPORTED_SIZE)
    TILEJIT_NAME(UNSUPPORTED_VERSION)
#undef TILEJIT_NAME
  default:
    return fmt::format("result {:#x}", static_cast<uint32_t>(result));
  }
}

/// How to ask each driver about the calling thread's last error.
struct Describers {
  std::mutex mutex;
  std::map<ze_driver_handle_t, decltype(&zeDriverGetLastErrorDescription)>
      byDriver;
};

Describers &getDescribers() {
  // Never destroyed, like the functions.
  static auto *describers = new Describers;
  return *describers;
}

/// Empty, or a clause to append.
std::string describeLastError() {
  std::scoped_lock lock(getDescribers().mutex);
  for (auto [driver, describe] : getDescribers().byDriver) {
    const char *text = nullptr;
    if (describe(driver, &text) != ZE_RESULT_SUCCESS || !text)
      continue;
    std::string_view words(text);
    words = words.substr(0, words.find_last_not_of("\n ") + 1);
    if (!words.empty())
      return fmt::format(" (the driver's last error: {})", words);
  }
  return {};
}

} // namespace

void describeErrorsWith(std::span<const ze_driver_handle_t> drivers) {
  std::scoped_lock lock(getDescribers().mutex);
  for (ze_driver_handle_t driver : drivers) {
    auto describe = api().zeDriverGetLastErrorDescription;
    // A driver may offer it past a loader older than API 1.6.
    if (!describe)
      api().zeDriverGetExtensionFunctionAddress(
          driver, "zeDriverGetLastErrorDescription",
          reinterpret_cast<void **>(&describe));
    if (describe)
      getDescribers().byDriver[driver] = describe;
  }
}

Status loadApi() {
  TILEJIT_TRY(getFunctions());
  return Success();
}

const Api &api() { return *getFunctions(); }

Status check(std::string_view call, ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS)
    return Success();
  const bool isOutOfMemory = result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
                             result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  return makeError(
      isOutOfMemory ? ErrorCode::OutOfMemory : ErrorCode::DriverFailure,
      "{} failed with {}{}{}", call, getName(result), describeLastError(),
      result == ZE_RESULT_ERROR_DEVICE_LOST
          ? "; release the device with all its kernels and "
            "buffers, then open it again, in a new process if this one cannot"
          : "");
}

} // namespace tilejit::level_zero
