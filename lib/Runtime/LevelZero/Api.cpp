#include "Runtime/LevelZero/Api.h"

#include "Runtime/SharedLibrary.h"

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
    TILEJIT_NAME(INVALID_NULL_HANDLE)
    TILEJIT_NAME(INVALID_NULL_POINTER)
    TILEJIT_NAME(INVALID_SIZE)
    TILEJIT_NAME(MODULE_BUILD_FAILURE)
    TILEJIT_NAME(MODULE_LINK_FAILURE)
    TILEJIT_NAME(OUT_OF_DEVICE_MEMORY)
    TILEJIT_NAME(OUT_OF_HOST_MEMORY)
    TILEJIT_NAME(UNINITIALIZED)
    TILEJIT_NAME(UNKNOWN)
    TILEJIT_NAME(UNSUPPORTED_FEATURE)
    TILEJIT_NAME(UNSUPPORTED_SIZE)
    TILEJIT_NAME(UNSUPPORTED_VERSION)
#undef TILEJIT_NAME
  default:
    return fmt::format("result {:#x}", static_cast<uint32_t>(result));
  }
}

} // namespace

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
  return makeError(isOutOfMemory ? ErrorCode::OutOfMemory
                                 : ErrorCode::DriverFailure,
                   "{} failed with {}{}", call, getName(result),
                   result == ZE_RESULT_ERROR_DEVICE_LOST
                       ? "; release the device with all its kernels and "
                         "buffers, then open it again"
                       : "");
}

} // namespace tilejit::level_zero
