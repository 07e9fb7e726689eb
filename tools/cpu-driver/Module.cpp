#include "Module.h"
#include "Device.h"
#include "Tables.h"

#include <cstring>
#include <string>

struct _ze_module_build_log_handle_t {
  std::string text;
};

namespace tilejit::cpu_driver {
namespace {

std::string readBuildLog(cl_program program, cl_device_id device) {
  size_t byteCount = 0;
  cl().clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr,
                             &byteCount);
  std::string log(byteCount, '\0');
  cl().clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, byteCount,
                             log.data(), nullptr);
  log.resize(std::strlen(log.c_str()));
  return log;
}

/// Build flags tune a GPU's code, and mean nothing here.
ze_result_t build(const ze_module_desc_t &description,
                  _ze_module_handle_t &module, std::string &log) {
  if (description.format != ZE_MODULE_FORMAT_IL_SPIRV)
    return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  if (description.pConstants && description.pConstants->numConstants > 0)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  auto entryPoints =
      readEntryPoints({description.pInputModule, description.inputSize});
  if (!entryPoints) {
    log = entryPoints.error().message;
    return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  module.entryPoints = std::move(*entryPoints);

  cl_int status = CL_SUCCESS;
  module.program = share(
      cl().clCreateProgramWithIL(getDriver()->context, description.pInputModule,
                                 description.inputSize, &status),
      cl().clReleaseProgram);
  if (cl_program program = module.program.get()) {
    // One build for the root serves its halves.
    cl_device_id root = getDriver()->root.device;
    status = cl().clBuildProgram(program, 1, &root, "", nullptr, nullptr);
    log = readBuildLog(program, root);
  }
  return translate(status, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
}

ze_result_t createModule(ze_context_handle_t, ze_device_handle_t device,
                         const ze_module_desc_t *description,
                         ze_module_handle_t *module,
                         ze_module_build_log_handle_t *buildLog) {
  _ze_module_handle_t built = {.device = device};
  std::string log;
  const ze_result_t result = build(*description, built, log);
  if (buildLog)
    *buildLog = new _ze_module_build_log_handle_t{std::move(log)};
  if (result == ZE_RESULT_SUCCESS)
    *module = new _ze_module_handle_t(std::move(built));
  return result;
}

ze_result_t getLogText(ze_module_build_log_handle_t log, size_t *byteCount,
                       char *text) {
  if (text && *byteCount > 0)
    text[log->text.copy(text, *byteCount - 1)] = '\0';
  else
    *byteCount = log->text.size() + 1;
  return ZE_RESULT_SUCCESS;
}

} // namespace

void fill(ze_module_dditable_t &table, ze_api_version_t) {
  table.pfnCreate = guard<createModule>;
  table.pfnDestroy = destroy;
}

void fill(ze_module_build_log_dditable_t &table, ze_api_version_t) {
  table.pfnGetString = guard<getLogText>;
  table.pfnDestroy = destroy;
}

} // namespace tilejit::cpu_driver
