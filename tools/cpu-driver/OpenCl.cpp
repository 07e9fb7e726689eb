#include "OpenCl.h"

#include "Support/SharedLibrary.h"

#include <cstdlib>

namespace tilejit::cpu_driver {
namespace {

Result<SharedLibrary> openRuntime() {
  // This tuning pass of the runtime's compiler (2026.2) aborts the process on
  // some modules. The runtime takes such options only from its environment.
  setenv("CL_CONFIG_LLVM_OPTIONS", "-x86-disable-avoid-SFB", /*overwrite=*/0);
  if (const char *chosen = std::getenv("TILEJIT_OPENCL_RUNTIME"))
    return SharedLibrary::open(chosen);
  // A build folder has this link. No path of the build's is compiled in, since
  // another user may own it where a package is installed.
  std::error_code error;
  if (auto own = SharedLibrary::open(
          std::filesystem::canonical(findOwnFile().parent_path() / "opencl",
                                     error) /
          "libintelocl.so"))
    return own;
  return SharedLibrary::open("libintelocl.so");
}

Result<OpenCl> findFunctions() {
  TILEJIT_ASSIGN(library, openRuntime());
  OpenCl functions;
#define TILEJIT_FIND(name) TILEJIT_TRY(library.find(#name, functions.name));
  TILEJIT_OPENCL_FUNCTIONS(TILEJIT_FIND)
#undef TILEJIT_FIND
  return functions;
}

const Result<OpenCl> &getFunctions() {
  // Never destroyed: the host may release its objects during exit.
  static const auto *functions = new Result<OpenCl>(findFunctions());
  return *functions;
}

} // namespace

bool loadOpenCl() { return static_cast<bool>(getFunctions()); }

const OpenCl &cl() { return *getFunctions(); }

ze_result_t translate(cl_int status, ze_result_t fallback) {
  switch (status) {
  case CL_SUCCESS:
    return ZE_RESULT_SUCCESS;
  case CL_OUT_OF_HOST_MEMORY:
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  case CL_OUT_OF_RESOURCES:
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  default:
    return fallback;
  }
}

} // namespace tilejit::cpu_driver
