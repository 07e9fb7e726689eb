#ifndef TILEJIT_CPU_DRIVER_MODULE_H
#define TILEJIT_CPU_DRIVER_MODULE_H

#include "OpenCl.h"
#include "Spirv.h"

struct _ze_module_handle_t {
  ze_device_handle_t device = nullptr;
  tilejit::cpu_driver::Shared<cl_program> program;
  tilejit::cpu_driver::EntryPoints entryPoints;
};

#endif // TILEJIT_CPU_DRIVER_MODULE_H
